//! Mirrors one kind of object as a stream of changes that never ends and misses no deletion.
//!
//! kube's own reflector keeps whole objects, twice during a relist. This keeps only their names,
//! and leaves storing to whoever trims them.

use std::collections::HashMap;
use std::fmt::Debug;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::{self, BoxStream};
use hawser_model::QualifiedName;
use kube::api::ObjectMeta;
use kube::{Api, Client, Resource};
use kube_runtime::watcher::{self, Event};
use serde::de::DeserializeOwned;
use tokio::time::timeout;

use super::{Backoff, Call, Complaint, Decoded, Failure, WATCH_SECONDS};
use crate::telemetry::metrics::{Metrics, WatchClock};

const PAGE_DEADLINE: Duration = Duration::from_secs(55);
/// kube's watcher retries a version that the server will never accept, unless it is rebuilt.
const FAILURES_BEFORE_RELIST: u32 = 3;

pub enum Reflected<K> {
    Present(K),
    /// Only the name and namespace are set.
    Gone(Box<ObjectMeta>),
    /// Everything that existed at the last list has been delivered.
    Listed,
    Forbidden,
}

/// Which objects of a kind to watch.
#[derive(Clone, Default)]
pub struct Scope {
    namespace: Option<String>,
    name: Option<String>,
    config: watcher::Config,
}

impl Scope {
    pub fn namespace(namespace: &str) -> Self {
        Self { namespace: Some(namespace.to_owned()), ..Self::default() }
    }

    pub fn object(key: &QualifiedName) -> Self {
        let name = Some(key.name.to_string());
        Self { name, ..Self::namespace(key.namespace.as_str()) }
            .fields(&format!("metadata.name={}", key.name))
    }

    pub fn fields(self, selector: &str) -> Self {
        Self { config: self.config.fields(selector), ..self }
    }

    pub fn labels(self, selector: &str) -> Self {
        Self { config: self.config.labels(selector), ..self }
    }

    /// A page is held in memory whole.
    pub fn page_size(self, objects: u32) -> Self {
        Self { config: self.config.page_size(objects), ..self }
    }
}

pub fn reflect<K>(
    client: &Client,
    scope: Scope,
    metrics: &Metrics,
) -> BoxStream<'static, Reflected<K>>
where
    K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static,
{
    let clock = metrics.watch_clock(&K::plural(&()), scope.namespace.as_deref());
    let reflector = Reflector {
        client: clocked(client.clone(), clock.clone()),
        scope,
        events: None,
        known: HashMap::new(),
        lists: 0,
        listing: true,
        vanished: None,
        backoff: Backoff::default(),
        complaint: Complaint::default(),
        clock,
    };
    stream::unfold(reflector, |mut reflector| async { Some((reflector.next().await, reflector)) })
        .boxed()
}

/// The watcher hides its reconnections, and on a quiet cluster they are the only sign of life.
fn clocked(client: Client, clock: WatchClock) -> Client {
    let service = tower::service_fn(move |request| {
        let (client, clock) = (client.clone(), clock.clone());
        async move {
            let response = client.send(request).await?;
            if response.status().is_success() {
                clock.reset();
            }
            Ok::<_, kube::Error>(response)
        }
    });
    Client::new(service, "")
}

struct Reflector<K> {
    client: Client,
    scope: Scope,
    events: Option<BoxStream<'static, watcher::Result<Event<Decoded<K>>>>>,
    /// `namespace/name`, and the number of the last list that it was known at.
    known: HashMap<Box<str>, u32>,
    lists: u32,
    listing: bool,
    /// After a list: what was deleted while we were not watching.
    vanished: Option<Vec<Box<str>>>,
    backoff: Backoff,
    complaint: Complaint,
    clock: WatchClock,
}

impl<K> Reflector<K>
where
    K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static,
{
    async fn next(&mut self) -> Reflected<K> {
        loop {
            if let Some(vanished) = &mut self.vanished {
                if let Some(key) = vanished.pop() {
                    return gone(&key);
                }
                self.vanished = None;
                return Reflected::Listed;
            }
            match self.event().await {
                Ok(Event::Init) => (self.lists, self.listing) = (self.lists.wrapping_add(1), true),
                Ok(Event::InitApply(Decoded(object)) | Event::Apply(Decoded(object))) => {
                    self.known.insert(key(object.meta()), self.lists);
                    return Reflected::Present(object);
                }
                Ok(Event::Delete(object)) => {
                    let key = key(object.meta());
                    self.known.remove(&key);
                    return gone(&key);
                }
                Ok(Event::InitDone) => {
                    let missing = self.known.extract_if(|_, list| *list != self.lists);
                    self.vanished = Some(missing.map(|(key, _)| key).collect());
                    self.listing = false;
                }
                Err(failure) => {
                    self.recover(&failure).await;
                    if failure.is(403) {
                        return Reflected::Forbidden;
                    }
                }
            }
        }
    }

    async fn event(&mut self) -> Result<Event<Decoded<K>>, Failure> {
        let events = self.events.get_or_insert_with(|| {
            let api = match &self.scope.namespace {
                Some(namespace) => Api::namespaced(self.client.clone(), namespace),
                None => Api::all(self.client.clone()),
            };
            watcher::watcher(api, self.scope.config.clone().timeout(WATCH_SECONDS)).boxed()
        });
        let event = if self.listing {
            timeout(PAGE_DEADLINE, events.next()).await.ok().flatten()
        } else {
            events.next().await
        };
        match event {
            Some(Ok(event)) => {
                if let Event::Apply(_) | Event::Delete(_) = event {
                    self.clock.reset();
                    self.backoff.reset();
                    self.complaint.resolve();
                }
                Ok(event)
            }
            Some(Err(watcher::Error::WatchError(status))) => Err(Failure::from(&*status)),
            Some(Err(
                watcher::Error::InitialListFailed(error)
                | watcher::Error::WatchStartFailed(error)
                | watcher::Error::WatchFailed(error),
            )) => Err(error.into()),
            Some(Err(watcher::Error::NoResourceVersion)) | None => {
                self.events = None;
                Err(Failure::timed_out())
            }
        }
    }

    async fn recover(&mut self, failure: &Failure) {
        // An expired version is routine, and a list is its cure.
        let expired = failure.is(410);
        if !expired {
            let verb = if self.listing { "list" } else { "watch" };
            self.complaint.log(
                &Call::to::<K>(verb, self.scope.namespace.as_deref(), self.scope.name.as_deref()),
                failure,
            );
        }
        if self.backoff.pause().await % FAILURES_BEFORE_RELIST == 0 || expired {
            self.events = None;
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
