//! Only the metadata of Secrets is watched, and only those in use are ever read. So a cluster's
//! other Secrets cost no memory, and never enter this process.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures::{Stream, StreamExt, stream};
use hawser_model::QualifiedName;
use hawser_translate::objects::{self, key_of};
use k8s_openapi::api::core::v1::Secret;
use kube::api::{ListParams, ObjectMeta, PartialObjectMeta};
use kube::{Api, Client};
use tokio::sync::{Semaphore, watch};

use crate::api::{self, Backoff, Call, Complaint, Decoded, Failure, Reflected, Scope, reflect};
use crate::lifecycle::Lifecycle;
use crate::telemetry::metrics::Metrics;

pub const USEFUL_TYPES: &str = "type!=helm.sh/release.v1,type!=kubernetes.io/service-account-token";

/// `kubectl apply` copies up to 256 KiB of a Secret into its metadata.
const PAGE_SIZE: u32 = 25;
const MAX_READS_AT_ONCE: usize = 8;
const FAILURES_BEFORE_GIVING_WORD: u32 = 3;

#[derive(Clone)]
pub struct Secrets(Arc<Shared>);

struct Shared {
    client: Client,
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

impl Secrets {
    pub fn new(client: Client, lifecycle: Lifecycle) -> Self {
        let reads = Semaphore::new(MAX_READS_AT_ONCE);
        Self(Arc::new(Shared {
            client,
            lifecycle,
            reads,
            followed: Mutex::default(),
            complaint: Mutex::default(),
        }))
    }

    pub fn watch(&self, scope: Scope, metrics: &Metrics) {
        let mut events = reflect::<PartialObjectMeta<Secret>>(
            &self.0.client,
            scope.page_size(PAGE_SIZE),
            metrics,
        );
        let secrets = self.clone();
        tokio::spawn(async move {
            let mut first_list = true;
            while let Some(event) = events.next().await {
                match event {
                    Reflected::Present(secret) => secrets.saw(&secret.metadata),
                    Reflected::Gone(meta) => secrets.saw(&meta),
                    // One that was read and then deleted before this list would never be reported.
                    Reflected::Listed if std::mem::take(&mut first_list) => {
                        let followed = secrets.followed();
                        let unseen = followed
                            .values()
                            .filter(|version| *version.borrow() == Version::Unknown);
                        unseen.for_each(|version| drop(version.send_replace(Version::Unknown)));
                    }
                    Reflected::Listed | Reflected::Forbidden => {}
                }
            }
        });
    }

    /// The Secret now, and again at each change.
    pub fn follow(&self, key: &QualifiedName) -> impl Stream<Item = objects::Secret> + use<> {
        let (sender, seen) = watch::channel(Version::Unknown);
        self.followed().insert(key.clone(), sender);
        let follower = Follower { secrets: self.clone(), key: key.clone(), seen, held: None };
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

    /// A list of one needs no right beyond those for watching.
    async fn read(&self, key: &QualifiedName) -> Result<Option<Secret>, Failure> {
        let _turn = self.0.reads.acquire().await;
        let api = Api::<Decoded<Secret>>::namespaced(self.0.client.clone(), key.namespace.as_str());
        let only = ListParams::default().fields(&format!("metadata.name={}", key.name));
        let found = api::within_deadline(api.list(&only)).await.inspect_err(|failure| {
            let call = Call::to::<Secret>("list", Some(key.namespace.as_str()), None);
            self.0.complaint.lock().unwrap_or_else(PoisonError::into_inner).log(&call, failure);
        })?;
        Ok(found.items.into_iter().next().map(|secret| secret.0))
    }
}

struct Follower {
    secrets: Secrets,
    key: QualifiedName,
    seen: watch::Receiver<Version>,
    /// What the translator was last told. `Unknown` stands for "unreadable".
    held: Option<Version>,
}

impl Follower {
    async fn next(&mut self) -> Option<objects::Secret> {
        if let Some(held) = self.held.as_ref().filter(|held| **held != Version::Unknown) {
            self.seen.changed().await.ok()?;
            self.seen.wait_for(|seen| seen != held).await.ok()?;
        }
        let mut backoff = Backoff::default();
        loop {
            self.seen.mark_unchanged();
            // Boxed, since thousands of followers would otherwise each reserve room for a call.
            let failure = match Box::pin(self.secrets.read(&self.key)).await {
                Ok(secret) => {
                    self.held = Some(
                        secret
                            .as_ref()
                            .map_or(Version::Absent, |secret| Version::of(&secret.metadata)),
                    );
                    return Some(secret.as_ref().map_or_else(objects::Secret::missing, Into::into));
                }
                Err(failure) => failure,
            };
            // The host's other changes wait for a first answer. At start they should, since the
            // other replicas still have the certificate.
            if backoff.pause().await >= FAILURES_BEFORE_GIVING_WORD
                && self.held.is_none()
                && self.secrets.0.lifecycle.has_started()
            {
                self.held = Some(Version::Unknown);
                return Some(objects::Secret::unreadable(&failure.to_string()));
            }
        }
    }
}
