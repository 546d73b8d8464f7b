//! What the register and the writer need to know about a kind of object.

use hawser_k8s::{Failure, Watchable};
use kube::{Client, Resource};
use serde_json::Value;

use super::address::Addresses;

pub trait Kind: Watchable {
    /// The part of the object's status that we write.
    type Status: Clone + Send + Sync;
    /// The kind whose objects give objects of this kind to a controller.
    type Class: Resource<DynamicType = ()>;
    /// The path of [`Self::Status`] in the object, for messages.
    const STATUS_FIELD: &str;

    /// The status that shows exactly our addresses, or `None` if `published` already does.
    fn with_addresses(published: &Self::Status, ours: &Addresses) -> Option<Self::Status>;

    /// `published` without our addresses, or `None` if it shows none of them.
    fn without_addresses(published: &Self::Status, ours: &Addresses) -> Option<Self::Status>;

    /// The value of `status` in a merge patch.
    fn patch(status: &Self::Status) -> Value;

    /// Asks the API server whether any controller claims the objects of this class, or the objects
    /// without a class.
    fn is_claimed(
        client: &Client,
        class: Option<&str>,
    ) -> impl Future<Output = Result<bool, Failure>> + Send;
}
