//! Reads Secrets and ConfigMaps only while they are in use. Of all others only the metadata is
//! watched, so their content costs no memory and is never kept.

use std::collections::{HashMap, HashSet};
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};
use std::time::Duration;

use futures::{Stream, StreamExt, stream};
use hawser_model::{Name, QualifiedName};
use http::StatusCode;
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::api::{ListParams, ObjectMeta, PartialObjectMeta};
use kube::{Api, Client};
use tokio::sync::{Semaphore, watch};
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::backoff::Backoff;
use crate::client::within_deadline;
use crate::decode::Decoded;
use crate::failure::Failure;
use crate::failure_log::{Call, FailureLog};
use crate::reflector::{Reflected, reflect};
use crate::scope::Scope;
use crate::watch_age::WatchAges;
use crate::watcher::Watchable;

/// Pages are small, because `kubectl apply` copies up to 256 KiB of a Secret into its metadata.
const PAGE_SIZE: u32 = 25;
const MAX_READS_AT_ONCE: usize = 8;
/// After this many failed reads, an object that was never read may be reported as unreadable.
const FAILURES_BEFORE_UNREADABLE: u32 = 3;
const CATCH_UP_DEADLINE: Duration = Duration::from_secs(10);

pub trait Kind: Watchable {
    /// A field selector that leaves out the objects which no route can use.
    const FIELDS: &str;
    /// Whether Hawser is of use without the right to read this kind.
    const IS_OPTIONAL: bool;
}

impl Kind for Secret {
    const FIELDS: &str = "type!=helm.sh/release.v1,type!=kubernetes.io/service-account-token";
    const IS_OPTIONAL: bool = false;
}

impl Kind for ConfigMap {
    const FIELDS: &str = "metadata.name!=kube-root-ca.crt";
    const IS_OPTIONAL: bool = true;
}

/// The object, `None` if it does not exist, or why it cannot be read.
pub type Found<K> = Result<Option<K>, Failure>;

pub struct Config {
    /// The namespaces that are watched. Empty means all.
    pub namespaces: Vec<Name>,
    /// Each object in these namespaces gets a watch of its own, which needs no right elsewhere.
    /// So does each object outside `namespaces`.
    pub watched_singly: Vec<Name>,
    /// Whether the process serves traffic. Until it does, a failing read is tried for ever.
    pub has_started: Box<dyn Fn() -> bool + Send + Sync>,
}

#[derive(Clone)]
pub struct OnDemand<K> {
    shared: Arc<Shared>,
    kind: PhantomData<K>,
}

struct Shared {
    client: Client,
    ages: WatchAges,
    config: Config,
    watching_all: Once,
    reads: Semaphore,
    /// For each object in use, the version that the watch last saw.
    followed: Mutex<HashMap<QualifiedName, watch::Sender<Version>>>,
    /// The objects in use that a relist found, and that have yet to be compared or read again.
    behind: watch::Sender<HashSet<QualifiedName>>,
    failure_log: Mutex<FailureLog>,
}

#[derive(Clone, PartialEq, Eq)]
enum Version {
    Unknown,
    Absent,
    Present(String),
}

impl Version {
    fn of(meta: &ObjectMeta) -> Self {
        meta.resource_version.clone().map_or(Self::Absent, Self::Present)
    }
}

fn version_of<K>(
    meta: &ObjectMeta,
    _: Option<&PartialObjectMeta<K>>,
) -> Option<(QualifiedName, Version)> {
    let key = QualifiedName::new(meta.namespace.as_deref()?, meta.name.as_deref()?).ok()?;
    Some((key, Version::of(meta)))
}

impl<K: Kind> OnDemand<K> {
    pub fn new(client: &Client, ages: &WatchAges, config: Config) -> Self {
        let shared = Shared {
            client: client.clone(),
            ages: ages.clone(),
            config,
            watching_all: Once::new(),
            reads: Semaphore::new(MAX_READS_AT_ONCE),
            followed: Mutex::default(),
            behind: watch::Sender::default(),
            failure_log: Mutex::default(),
        };
        let this = Self { shared: Arc::new(shared), kind: PhantomData };
        // An optional kind is first watched when it is used, so that nobody else needs the right.
        if !K::IS_OPTIONAL {
            this.watch_all();
        }
        this
    }

    fn watch_all(&self) {
        self.shared.watching_all.call_once(|| {
            for scope in Scope::each_of(&self.shared.config.namespaces) {
                tokio::spawn(self.watch(scope.fields(K::FIELDS)));
            }
        });
    }

    fn watch(&self, scope: Scope) -> impl Future<Output = ()> + use<K> {
        let Shared { client, ages, .. } = &*self.shared;
        let mut events = reflect(client, scope.page_size(PAGE_SIZE), ages, version_of::<K>);
        let this = self.clone();
        async move {
            let mut first_list = true;
            while let Some(event) = events.next().await {
                match event {
                    Reflected::Changed((key, version)) => this.note_version(&key, version),
                    Reflected::Listed(all) if first_list => {
                        first_list = false;
                        all.into_iter().for_each(|(key, version)| this.note_version(&key, version));
                        this.read_unlisted_again();
                    }
                    Reflected::Listed(all) => this.note_relist(all),
                    Reflected::Forbidden => {}
                }
            }
        }
    }

    fn note_relist(&self, all: Vec<(QualifiedName, Version)>) {
        let followed = self.followed();
        self.shared.behind.send_modify(|behind| {
            for (key, version) in all {
                if let Some(seen) = followed.get(&key) {
                    seen.send_replace(version);
                    behind.insert(key);
                }
            }
        });
    }

    /// Waits until every change that a relist found has been yielded and taken, so that the caller
    /// can hand them on together. An object that cannot be read holds the others back only so long.
    pub async fn caught_up(&self) {
        let mut behind = self.shared.behind.subscribe();
        if timeout(CATCH_UP_DEADLINE, behind.wait_for(HashSet::is_empty)).await.is_err() {
            self.shared.behind.send_modify(HashSet::clear);
        }
    }

    /// An object that was read, and deleted before the first list, is in no event of the watch.
    fn read_unlisted_again(&self) {
        for version in self.followed().values() {
            if *version.borrow() == Version::Unknown {
                // Sending the same value again wakes the follower.
                version.send_replace(Version::Unknown);
            }
        }
    }

    /// Yields the object now and again at each change, until [`Self::forget`] is called.
    pub fn follow(&self, key: &QualifiedName) -> impl Stream<Item = Found<K>> + use<K> {
        let (sender, seen) = watch::channel(Version::Unknown);
        self.followed().insert(key.clone(), sender);
        let Config { namespaces, watched_singly, .. } = &self.shared.config;
        let is_watched = namespaces.is_empty() || namespaces.contains(&key.namespace);
        let own_watch = if is_watched && !watched_singly.contains(&key.namespace) {
            self.watch_all();
            None
        } else {
            Some(Box::new(JoinSet::from_iter([self.watch(Scope::object(key))])))
        };
        let follower = Follower {
            objects: self.clone(),
            key: key.clone(),
            seen,
            reported: None,
            _own_watch: own_watch,
        };
        stream::unfold(follower, |mut follower| async { Some((follower.next().await?, follower)) })
    }

    pub fn forget(&self, key: &QualifiedName) {
        self.followed().remove(key);
        self.shared.behind.send_if_modified(|behind| behind.remove(key));
    }

    fn followed(&self) -> MutexGuard<'_, HashMap<QualifiedName, watch::Sender<Version>>> {
        self.shared.followed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn note_version(&self, key: &QualifiedName, version: Version) {
        if let Some(seen) = self.followed().get(key) {
            seen.send_replace(version);
        }
    }

    async fn read(&self, key: &QualifiedName) -> Found<K> {
        let _permit = self.shared.reads.acquire().await;
        read_one(&self.shared.client, key).await.inspect_err(|failure| {
            let call = Call::to::<K>("list", Some(key.namespace.as_str()), None);
            self.shared
                .failure_log
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .log(&call, failure);
        })
    }
}

/// Reads one object by listing it, since a list needs no right beyond those for watching.
pub async fn read_one<K: Kind>(client: &Client, key: &QualifiedName) -> Found<K> {
    let api = Api::<Decoded<K>>::namespaced(client.clone(), key.namespace.as_str());
    let only = ListParams::default().fields(&format!("metadata.name={}", key.name));
    let found = within_deadline(api.list(&only)).await?;
    Ok(found.items.into_iter().next().map(|object| object.0))
}

struct Follower<K> {
    objects: OnDemand<K>,
    /// Dropping the set ends the watch.
    _own_watch: Option<Box<JoinSet<()>>>,
    key: QualifiedName,
    seen: watch::Receiver<Version>,
    /// The version that was last yielded, where `Unknown` means that the object was unreadable.
    reported: Option<Version>,
}

impl<K: Kind> Follower<K> {
    async fn next(&mut self) -> Option<Found<K>> {
        if let Some(reported) =
            self.reported.as_ref().filter(|reported| **reported != Version::Unknown)
        {
            loop {
                self.objects.shared.behind.send_if_modified(|behind| {
                    !self.seen.has_changed().unwrap_or(false) && behind.remove(&self.key)
                });
                self.seen.changed().await.ok()?;
                if *self.seen.borrow() != *reported {
                    break;
                }
            }
        }
        let mut backoff = Backoff::default();
        loop {
            self.seen.mark_unchanged();
            // Boxed, since thousands of followers would otherwise each reserve room for a call.
            let failure = match Box::pin(self.objects.read(&self.key)).await {
                Ok(object) => {
                    self.reported = Some(
                        object
                            .as_ref()
                            .map_or(Version::Absent, |object| Version::of(object.meta())),
                    );
                    return Some(Ok(object));
                }
                Err(failure) => failure,
            };
            // Whatever uses the object waits for a first answer. A starting replica should keep
            // waiting, since the other replicas still serve with the object. The exception is an
            // optional kind that this install has no right to.
            let may_give_up = (self.objects.shared.config.has_started)()
                || (K::IS_OPTIONAL && failure.is(StatusCode::FORBIDDEN));
            let failures = backoff.pause().await;
            if failures >= FAILURES_BEFORE_UNREADABLE && self.reported.is_none() && may_give_up {
                self.reported = Some(Version::Unknown);
                return Some(Err(failure));
            }
        }
    }
}
