//! Follows a kind that may be absent or forbidden, now or for good, and says so to the caller in
//! place of the log.

use std::fmt::Debug;

use futures::StreamExt;
use futures::stream::{self, BoxStream};
use http::StatusCode;
use kube::api::{ApiResource, ObjectMeta};
use kube::{Client, Resource};
use serde::de::DeserializeOwned;

use crate::decode::Decoded;
use crate::failure::Failure;
use crate::failure_log::Call;
use crate::raw_object::RawObject;
use crate::reflector::{KnownObjects, Reflected};
use crate::scope::Scope;
use crate::watch_age::WatchAges;
use crate::watcher::{Watchable, Watcher};

/// An API server that is starting can answer 404 for a CRD that exists. So objects that were never
/// seen to be deleted are given up only after this many such answers in a row.
const ANSWERS_BEFORE_FORGETTING: u32 = 6;

/// Each of the last three comes again at every try, and the tries never end.
pub enum Followed<T> {
    /// As [`Reflected::Changed`].
    Changed(T),
    /// As [`Reflected::Listed`].
    Listed(Vec<T>),
    /// The API server does not serve this kind in this version, so these objects have vanished.
    Absent(Vec<T>),
    /// The objects that were reported before still stand.
    Forbidden(Call),
    /// Any other failure. This one is logged here.
    Failed,
}

/// As [`crate::reflect`].
pub fn reflect_optional<K: Watchable, T: Send + 'static>(
    client: &Client,
    scope: Scope,
    ages: &WatchAges,
    trim: impl Fn(&ObjectMeta, Option<&K>) -> Option<T> + Send + 'static,
) -> BoxStream<'static, Followed<T>> {
    let known = KnownObjects::new(move |meta, object: Option<&Decoded<K>>| {
        trim(meta, object.map(|object| &object.0))
    });
    follow(Watcher::typed(client, scope, ages), known)
}

/// As [`crate::reflect`], for a kind that has no type of its own.
pub fn reflect_custom<T: Send + 'static>(
    client: &Client,
    resource: &ApiResource,
    scope: Scope,
    ages: &WatchAges,
    trim: impl Fn(&ObjectMeta, Option<&RawObject>) -> Option<T> + Send + 'static,
) -> BoxStream<'static, Followed<T>> {
    let api = |client, namespace: Option<&str>| RawObject::api(client, resource, namespace);
    follow(Watcher::new(client, resource, scope, ages, api), KnownObjects::new(trim))
}

fn follow<K, T>(watcher: Watcher<K>, known: KnownObjects<K, T>) -> BoxStream<'static, Followed<T>>
where
    K: Resource + Clone + Debug + DeserializeOwned + Send + 'static,
    T: Send + 'static,
{
    let follower = Follower { watcher, known, last_failure: None, not_found_answers: 0 };
    stream::unfold(follower, |mut follower| async { Some((follower.next().await, follower)) })
        .boxed()
}

struct Follower<K, T> {
    watcher: Watcher<K>,
    known: KnownObjects<K, T>,
    /// A failure is waited out only after it was yielded, so that start-up does not wait too.
    last_failure: Option<Failure>,
    not_found_answers: u32,
}

impl<K: Resource + Clone + Debug + DeserializeOwned + Send + 'static, T> Follower<K, T> {
    async fn next(&mut self) -> Followed<T> {
        if let Some(failure) = self.last_failure.take() {
            if failure.is(StatusCode::NOT_FOUND) || failure.is(StatusCode::FORBIDDEN) {
                self.watcher.wait_while_unavailable(&failure).await;
            } else {
                self.watcher.recover(&failure).await;
            }
        }
        loop {
            let news = match self.watcher.next().await {
                Ok(event) => match self.known.note(Ok(event)) {
                    Some(Reflected::Changed(object)) => Followed::Changed(object),
                    Some(Reflected::Listed(objects)) => Followed::Listed(objects),
                    Some(Reflected::Forbidden) | None => continue,
                },
                Err(failure) => return self.fail(failure),
            };
            self.not_found_answers = 0;
            return news;
        }
    }

    fn fail(&mut self, failure: Failure) -> Followed<T> {
        let failure = self.last_failure.insert(failure);
        if failure.is(StatusCode::FORBIDDEN) {
            return Followed::Forbidden(self.watcher.call());
        }
        if failure.is(StatusCode::NOT_FOUND) {
            self.not_found_answers = self.not_found_answers.saturating_add(1);
            if self.known.is_empty() || self.not_found_answers >= ANSWERS_BEFORE_FORGETTING {
                return Followed::Absent(self.known.forget_all());
            }
        }
        Followed::Failed
    }
}
