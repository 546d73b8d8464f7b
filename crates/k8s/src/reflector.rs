//! Follows a kind with many objects, as a stream of changes that never ends and misses no deletion.
//!
//! kube-runtime's store keeps whole objects, twice during a relist, and does not say which of them
//! vanished meanwhile. This keeps only their names, and leaves storing to whoever trims them.

use std::collections::HashMap;

use futures::StreamExt;
use futures::stream::{self, BoxStream};
use http::StatusCode;
use kube::api::ObjectMeta;
use kube::{Client, Resource};
use kube_runtime::watcher::Event;

use crate::decode::Decoded;
use crate::failure::Failure;
use crate::scope::Scope;
use crate::watch_age::WatchAges;
use crate::watcher::{self, Watchable};

pub enum Reflected<K> {
    /// The object was created or edited, or was found by a list.
    Present(K),
    /// The object was deleted. Only the name and namespace are set.
    Gone(Box<ObjectMeta>),
    /// Everything that existed at the last list has been delivered.
    Listed,
    /// A right is missing. The reflector keeps trying.
    Forbidden,
}

pub fn reflect<K: Watchable>(
    client: &Client,
    scope: Scope,
    ages: &WatchAges,
) -> BoxStream<'static, Reflected<K>> {
    let mut known = KnownObjects::default();
    watcher::events(client, scope, ages)
        .flat_map(move |event| stream::iter(known.changes(event)))
        .boxed()
}

/// Finds the objects that were deleted between two lists, while no watch was running.
#[derive(Default)]
struct KnownObjects {
    /// For each `namespace/name`, the number of the last list at or after which it was seen.
    last_seen: HashMap<Box<str>, u32>,
    current_list: u32,
}

impl KnownObjects {
    fn changes<K: Resource>(
        &mut self,
        event: Result<Event<Decoded<K>>, Failure>,
    ) -> Vec<Reflected<K>> {
        match event {
            Ok(Event::Init) => {
                self.current_list = self.current_list.wrapping_add(1);
                Vec::new()
            }
            Ok(Event::InitApply(Decoded(object)) | Event::Apply(Decoded(object))) => {
                self.last_seen.insert(key(object.meta()), self.current_list);
                vec![Reflected::Present(object)]
            }
            Ok(Event::Delete(object)) => {
                let key = key(object.meta());
                self.last_seen.remove(&key);
                vec![gone(&key)]
            }
            Ok(Event::InitDone) => {
                let vanished = self.last_seen.extract_if(|_, list| *list != self.current_list);
                vanished.map(|(key, _)| gone(&key)).chain([Reflected::Listed]).collect()
            }
            Err(failure) if failure.is(StatusCode::FORBIDDEN) => vec![Reflected::Forbidden],
            Err(_) => Vec::new(),
        }
    }
}

fn key(meta: &ObjectMeta) -> Box<str> {
    format!(
        "{}/{}",
        meta.namespace.as_deref().unwrap_or_default(),
        meta.name.as_deref().unwrap_or_default()
    )
    .into()
}

fn gone<K>(key: &str) -> Reflected<K> {
    let (namespace, name) = key.split_once('/').unwrap_or_default();
    let meta = ObjectMeta {
        namespace: Some(namespace.to_owned()),
        name: Some(name.to_owned()),
        ..ObjectMeta::default()
    };
    Reflected::Gone(Box::new(meta))
}
