//! kube-runtime's watcher, with a deadline for lists, back-off, and a log line for each failure.

use std::fmt::Debug;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::{self, BoxStream};
use http::{Request, StatusCode};
use kube::api::ApiResource;
use kube::client::Body;
use kube::{Api, Client, Resource};
use kube_runtime::watcher::{self, Event};
use serde::de::DeserializeOwned;
use tokio::time::{sleep, timeout};

use crate::backoff::Backoff;
use crate::client::WATCH_SECONDS;
use crate::decode::Decoded;
use crate::failure::Failure;
use crate::failure_log::{Call, FailureLog};
use crate::scope::Scope;
use crate::watch_age::{WatchAges, WatchClock};

/// Just under the minute after which the API server gives up on a request.
const PAGE_DEADLINE: Duration = Duration::from_secs(55);
/// kube's watcher keeps retrying a version that the server will never accept, unless it is rebuilt.
const FAILURES_BEFORE_RELIST: u32 = 3;
/// An optional kind may be absent or forbidden for good, so after a few quick tries each pause is
/// this much longer.
const UNAVAILABLE_PAUSE: Duration = Duration::from_secs(6);
const QUICK_TRIES: u32 = 7;

/// Any kind whose type is known at compile time.
pub trait Watchable:
    Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static
{
}

impl<K> Watchable for K where
    K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static
{
}

/// Lists and then watches, for ever. By the time that a failure is yielded, it has been logged
/// and waited out.
pub(crate) fn events<K: Watchable>(
    client: &Client,
    scope: Scope,
    ages: &WatchAges,
) -> BoxStream<'static, Result<Event<Decoded<K>>, Failure>> {
    stream::unfold(Watcher::typed(client, scope, ages), |mut watcher| async {
        let event = watcher.next().await;
        if let Err(failure) = &event {
            watcher.recover(failure).await;
        }
        Some((event, watcher))
    })
    .boxed()
}

/// A client that resets the clock whenever a watch opens. kube's watcher hides its reconnections,
/// and on a quiet cluster they are the only sign of life. The pages of a list do not count, since
/// nothing of a list is used until it is complete.
fn clocked(client: Client, clock: WatchClock) -> Client {
    let service = tower::service_fn(move |request: Request<Body>| {
        let (client, clock) = (client.clone(), clock.clone());
        async move {
            let query = request.uri().query().unwrap_or_default();
            let is_watch = query.split('&').any(|pair| pair == "watch=true");
            let response = client.send(request).await?;
            if is_watch && response.status().is_success() {
                clock.note_opening();
            }
            Ok::<_, kube::Error>(response)
        }
    });
    Client::new(service, "")
}

pub(crate) struct Watcher<K> {
    api: Api<K>,
    resource: ApiResource,
    scope: Scope,
    /// `None` makes the next call start with a fresh list.
    events: Option<BoxStream<'static, watcher::Result<Event<K>>>>,
    listing: bool,
    backoff: Backoff,
    failure_log: FailureLog,
    clock: WatchClock,
}

impl<K: Watchable> Watcher<Decoded<K>> {
    pub fn typed(client: &Client, scope: Scope, ages: &WatchAges) -> Self {
        Self::new(client, &ApiResource::erase::<K>(&()), scope, ages, |client, namespace| {
            match namespace {
                Some(namespace) => Api::namespaced(client, namespace),
                None => Api::all(client),
            }
        })
    }
}

impl<K: Resource + Clone + Debug + DeserializeOwned + Send + 'static> Watcher<K> {
    pub fn new(
        client: &Client,
        resource: &ApiResource,
        scope: Scope,
        ages: &WatchAges,
        api: impl FnOnce(Client, Option<&str>) -> Api<K>,
    ) -> Self {
        let clock = ages.add(&resource.plural, scope.namespace.as_deref());
        Self {
            api: api(clocked(client.clone(), clock.clone()), scope.namespace.as_deref()),
            resource: resource.clone(),
            scope,
            events: None,
            listing: true,
            backoff: Backoff::default(),
            failure_log: FailureLog::default(),
            clock,
        }
    }

    pub async fn next(&mut self) -> Result<Event<K>, Failure> {
        let events = self.events.get_or_insert_with(|| {
            watcher::watcher(self.api.clone(), self.scope.config.clone().timeout(WATCH_SECONDS))
                .boxed()
        });
        // A watch needs no deadline here, as the client ends any connection that stays silent.
        let event = if self.listing {
            timeout(PAGE_DEADLINE, events.next()).await.ok().flatten()
        } else {
            events.next().await
        };
        match event {
            Some(Ok(event)) => {
                self.note(&event);
                Ok(event)
            }
            Some(Err(watcher::Error::WatchError(status))) => {
                self.clock.note_refusal();
                Err(Failure::from(&*status))
            }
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

    fn note(&mut self, event: &Event<K>) {
        match event {
            Event::Init => self.listing = true,
            Event::InitApply(_) => {}
            Event::InitDone => self.listing = false,
            // A list can succeed while the watch after it keeps failing, so only these end a back-off.
            Event::Apply(_) | Event::Delete(_) => {
                self.clock.reset();
                self.backoff.reset();
                self.failure_log.note_success();
            }
        }
    }

    /// The call that is being made, or has just failed.
    pub fn call(&self) -> Call {
        let verb = if self.listing { "list" } else { "watch" };
        let Scope { namespace, name, .. } = &self.scope;
        let ApiResource { group, plural, .. } = &self.resource;
        Call::new(verb, group, plural, namespace.as_deref(), name.as_deref())
    }

    /// Waits, without a line in the log, before an absent or forbidden kind is listed again.
    pub async fn wait_while_unavailable(&mut self, failure: &Failure) {
        // That the kind does not exist is up-to-date knowledge, so the watch is not stale.
        if failure.is(StatusCode::NOT_FOUND) {
            self.clock.reset();
        }
        self.events = None;
        if self.backoff.pause().await > QUICK_TRIES {
            sleep(UNAVAILABLE_PAUSE).await;
        }
    }

    /// Logs the failure, and waits it out.
    pub async fn recover(&mut self, failure: &Failure) {
        // An expired resource version is routine, and a fresh list cures it.
        let expired = failure.is(StatusCode::GONE);
        if !expired {
            let call = self.call();
            self.failure_log.log(&call, failure);
        }
        let failures = self.backoff.pause().await;
        // A server that is overloaded has nothing against our version, and a list would load it more.
        let throttled = failure.is(StatusCode::TOO_MANY_REQUESTS);
        if expired || (!throttled && failures.is_multiple_of(FAILURES_BEFORE_RELIST)) {
            self.events = None;
        }
    }
}
