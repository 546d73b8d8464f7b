//! Only the metadata of Secrets and ConfigMaps is watched, and only those in use are ever read. So a
//! cluster's others cost no memory.

use std::collections::HashMap;
use std::fmt::Debug;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};

use futures::{Stream, StreamExt, stream};
use hawser_model::{Name, QualifiedName};
use hawser_translate::Change;
use hawser_translate::objects::{self, key_of};
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::api::{ListParams, ObjectMeta, PartialObjectMeta};
use kube::{Api, Client, Resource};
use serde::de::DeserializeOwned;
use tokio::sync::{Semaphore, watch};
use tokio::task::JoinSet;

use super::scopes;
use crate::api::{self, Backoff, Call, Complaint, Decoded, Failure, Reflected, Scope, reflect};
use crate::lifecycle::Lifecycle;
use crate::telemetry::metrics::Metrics;

/// `kubectl apply` copies up to 256 KiB of a Secret into its metadata.
const PAGE_SIZE: u32 = 25;
const MAX_READS_AT_ONCE: usize = 8;
const FAILURES_BEFORE_GIVING_WORD: u32 = 3;

pub trait Kind:
    Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static
{
    /// Leaves out what no Ingress can use.
    const FIELDS: &str;
    /// Whether Hawser is of use without the right to read this kind.
    const IS_OPTIONAL: bool;
    /// The object, its absence, or why it cannot be read.
    fn change(key: QualifiedName, found: Result<Option<&Self>, String>) -> Change;
}

impl Kind for Secret {
    const FIELDS: &str = "type!=helm.sh/release.v1,type!=kubernetes.io/service-account-token";
    const IS_OPTIONAL: bool = false;

    fn change(key: QualifiedName, found: Result<Option<&Self>, String>) -> Change {
        let secret = match found {
            Ok(secret) => secret.map_or_else(objects::Secret::missing, Into::into),
            Err(cause) => objects::Secret::unreadable(&cause),
        };
        Change::Secret(key, Box::new(secret))
    }
}

impl Kind for ConfigMap {
    const FIELDS: &str = "metadata.name!=kube-root-ca.crt";
    const IS_OPTIONAL: bool = true;

    fn change(key: QualifiedName, found: Result<Option<&Self>, String>) -> Change {
        let found = found
            .map_err(|cause| format!("cannot be read ({cause})"))
            .and_then(|it| it.ok_or("does not exist".to_owned()));
        Change::ConfigMap(key.clone(), found.map(|object| objects::ConfigMap::new(key, object)))
    }
}

#[derive(Clone)]
pub struct OnDemand<K>(Arc<Shared>, PhantomData<K>);

struct Shared {
    client: Client,
    metrics: Arc<Metrics>,
    /// Empty means all.
    namespaces: Vec<Name>,
    /// Objects in these are watched one by one, as are those outside `namespaces`.
    singly: Vec<Name>,
    watching_all: Once,
    lifecycle: Lifecycle,
    reads: Semaphore,
    followed: Mutex<HashMap<QualifiedName, watch::Sender<Version>>>,
    complaint: Mutex<Complaint>,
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

impl<K: Kind> OnDemand<K> {
    pub fn new(
        client: &Client,
        lifecycle: &Lifecycle,
        metrics: &Arc<Metrics>,
        namespaces: Vec<Name>,
        singly: Vec<Name>,
    ) -> Self {
        let shared = Shared {
            client: client.clone(),
            metrics: metrics.clone(),
            namespaces,
            singly,
            watching_all: Once::new(),
            lifecycle: lifecycle.clone(),
            reads: Semaphore::new(MAX_READS_AT_ONCE),
            followed: Mutex::default(),
            complaint: Mutex::default(),
        };
        let this = Self(Arc::new(shared), PhantomData);
        if !K::IS_OPTIONAL {
            this.watch_all();
        }
        this
    }

    fn watch_all(&self) {
        let start = |scope: Scope| drop(tokio::spawn(self.watch(scope.fields(K::FIELDS))));
        self.0.watching_all.call_once(|| scopes(&self.0.namespaces).into_iter().for_each(start));
    }

    fn watch(&self, scope: Scope) -> impl Future<Output = ()> + use<K> {
        let mut events = reflect::<PartialObjectMeta<K>>(
            &self.0.client,
            scope.page_size(PAGE_SIZE),
            &self.0.metrics,
        );
        let this = self.clone();
        async move {
            let mut first_list = true;
            while let Some(event) = events.next().await {
                match event {
                    Reflected::Present(object) => this.saw(&object.metadata),
                    Reflected::Gone(meta) => this.saw(&meta),
                    // One that was read and then deleted before this list would never be reported.
                    Reflected::Listed if std::mem::take(&mut first_list) => {
                        let followed = this.followed();
                        let unseen = followed
                            .values()
                            .filter(|version| *version.borrow() == Version::Unknown);
                        unseen.for_each(|version| drop(version.send_replace(Version::Unknown)));
                    }
                    Reflected::Listed | Reflected::Forbidden => {}
                }
            }
        }
    }

    /// The object now, and again at each change.
    pub fn follow(&self, key: &QualifiedName) -> impl Stream<Item = Change> + use<K> {
        let (sender, seen) = watch::channel(Version::Unknown);
        self.followed().insert(key.clone(), sender);
        let Shared { namespaces, singly, .. } = &*self.0;
        let is_watched = namespaces.is_empty() || namespaces.contains(&key.namespace);
        let own_watch = (singly.contains(&key.namespace) || !is_watched)
            .then(|| Box::new(JoinSet::from_iter([self.watch(Scope::object(key))])));
        if own_watch.is_none() {
            self.watch_all();
        }
        let follower = Follower {
            objects: self.clone(),
            key: key.clone(),
            seen,
            held: None,
            _own_watch: own_watch,
        };
        stream::unfold(follower, |mut follower| async { Some((follower.next().await?, follower)) })
    }

    pub fn forget(&self, key: &QualifiedName) {
        self.followed().remove(key);
    }

    fn followed(&self) -> MutexGuard<'_, HashMap<QualifiedName, watch::Sender<Version>>> {
        self.0.followed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn saw(&self, meta: &ObjectMeta) {
        let followed = self.followed();
        if let Some(version) = key_of(meta).and_then(|key| followed.get(&key)) {
            version.send_replace(Version::of(meta));
        }
    }

    async fn read(&self, key: &QualifiedName) -> Result<Option<K>, Failure> {
        let _turn = self.0.reads.acquire().await;
        read_one(&self.0.client, key).await.inspect_err(|failure| {
            let call = Call::to::<K>("list", Some(key.namespace.as_str()), None);
            self.0.complaint.lock().unwrap_or_else(PoisonError::into_inner).log(&call, failure);
        })
    }
}

/// A list of one needs no right beyond those for watching.
pub async fn read_one<K: Kind>(client: &Client, key: &QualifiedName) -> Result<Option<K>, Failure> {
    let api = Api::<Decoded<K>>::namespaced(client.clone(), key.namespace.as_str());
    let only = ListParams::default().fields(&format!("metadata.name={}", key.name));
    let found = api::within_deadline(api.list(&only)).await?;
    Ok(found.items.into_iter().next().map(|object| object.0))
}

struct Follower<K> {
    objects: OnDemand<K>,
    _own_watch: Option<Box<JoinSet<()>>>,
    key: QualifiedName,
    seen: watch::Receiver<Version>,
    /// What the translator was last told. `Unknown` stands for "unreadable".
    held: Option<Version>,
}

impl<K: Kind> Follower<K> {
    async fn next(&mut self) -> Option<Change> {
        if let Some(held) = self.held.as_ref().filter(|held| **held != Version::Unknown) {
            self.seen.changed().await.ok()?;
            self.seen.wait_for(|seen| seen != held).await.ok()?;
        }
        let mut backoff = Backoff::default();
        loop {
            self.seen.mark_unchanged();
            // Boxed, since thousands of followers would otherwise each reserve room for a call.
            let failure = match Box::pin(self.objects.read(&self.key)).await {
                Ok(object) => {
                    self.held =
                        Some(object.as_ref().map_or(Version::Absent, |it| Version::of(it.meta())));
                    return Some(K::change(self.key.clone(), Ok(object.as_ref())));
                }
                Err(failure) => failure,
            };
            // The host's other changes wait for a first answer. At start they should, since the
            // other replicas still have the object, unless nobody was meant to have it.
            let may_go_on =
                self.objects.0.lifecycle.has_started() || (K::IS_OPTIONAL && failure.is(403));
            if backoff.pause().await >= FAILURES_BEFORE_GIVING_WORD
                && self.held.is_none()
                && may_go_on
            {
                self.held = Some(Version::Unknown);
                return Some(K::change(self.key.clone(), Err(failure.to_string())));
            }
        }
    }
}
