//! Keeps one task for each certificate of the model, however many hosts and listeners serve it.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::io;
use std::sync::{Arc, Weak};

use hawser_model::{
    Certificate, CertificateId, Digest, Model, Name, QualifiedName, Socket, Staple, Touched,
};
use tokio::sync::{Semaphore, mpsc, watch};
use tokio_util::task::AbortOnDropHandle;

use super::metrics::OcspMetrics;
use super::renewal::{Context, Renewal};
use crate::client::Clients;

const MAX_REQUESTS: usize = 16;
const MAX_REQUESTS_PER_NAMESPACE: usize = 2;
const MAX_QUEUED: usize = 256;

pub struct OcspFetcher {
    is_on: bool,
    context: Context,
    allow_local: watch::Sender<bool>,
    staples: mpsc::Receiver<(Digest, Staple)>,
    /// The chains that each user serves.
    users: HashMap<User, Vec<Digest>>,
    tasks: HashMap<Digest, Task>,
    /// The default certificate has the share of `None`.
    shares: HashMap<Option<Name>, Weak<Semaphore>>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum User {
    /// The hosts on Ingress's port that have this certificate.
    Hosts(CertificateId),
    Gateway(Socket),
}

struct Task {
    users: usize,
    _handle: AbortOnDropHandle<()>,
}

impl OcspFetcher {
    pub fn new(metrics: OcspMetrics) -> io::Result<Self> {
        let (sender, staples) = mpsc::channel(MAX_QUEUED);
        let allow_local = watch::Sender::new(false);
        let context = Context {
            clients: Clients::new()?,
            allow_local: allow_local.subscribe(),
            requests: Arc::new(Semaphore::new(MAX_REQUESTS)),
            metrics,
            staples: sender,
        };
        let (users, tasks, shares) = Default::default();
        Ok(Self { is_on: false, context, allow_local, staples, users, tasks, shares })
    }

    /// Starts and ends tasks, and returns the chains whose responses are no longer wanted.
    pub fn follow(&mut self, model: &Model, touched: &Touched) -> Vec<Digest> {
        let was_on = std::mem::replace(&mut self.is_on, model.settings.tls.ocsp.is_some());
        let Some(settings) = model.settings.tls.ocsp else {
            self.users.clear();
            return self.tasks.drain().map(|(chain, _)| chain).collect();
        };
        if *self.allow_local.borrow() != settings.allow_local {
            self.allow_local.send_replace(settings.allow_local);
        }
        let changed = match was_on {
            true => users(touched.certificates.iter(), touched.sockets.iter()),
            false => users(model.certificates.keys(), model.listeners.gateways.keys()),
        };
        // All additions come first, so a certificate that moves to another user keeps its task.
        let mut released = Vec::new();
        for user in changed {
            released.extend(self.users.remove(&user).unwrap_or_default());
            let chains = self.add_user(model, &user);
            if !chains.is_empty() {
                self.users.insert(user, chains);
            }
        }
        released.retain(|chain| self.remove_user(*chain));
        if !released.is_empty() {
            self.shares.retain(|_, share| share.strong_count() > 0);
        }
        released
    }

    /// Waits for new responses, each with its [`Certificate::chain_digest`]. Safe to cancel.
    pub async fn next_staples(&mut self) -> Vec<(Digest, Staple)> {
        let mut staples = Vec::new();
        self.staples.recv_many(&mut staples, MAX_QUEUED).await;
        staples.retain(|(chain, _)| self.tasks.contains_key(chain));
        staples
    }

    fn add_user(&mut self, model: &Model, user: &User) -> Vec<Digest> {
        match user {
            User::Hosts(id) => {
                let secret = match id {
                    CertificateId::Named(secret) => Some(secret),
                    CertificateId::Default => None,
                };
                Vec::from_iter(model.certificates.get(id).map(|it| self.keep_current(secret, it)))
            }
            User::Gateway(socket) => {
                let port = model.listeners.gateways.get(socket).into_iter();
                let listeners = port.flat_map(|port| port.certificates.values());
                let all = listeners.flat_map(|tls| tls.secrets.iter().zip(&tls.certificates));
                all.map(|(secret, it)| self.keep_current(Some(secret), it)).collect()
            }
        }
    }

    fn keep_current<C>(&mut self, secret: Option<&QualifiedName>, certificate: &C) -> Digest
    where
        C: std::ops::Deref<Target = Certificate> + Clone + Send + Sync + 'static,
    {
        let chain = certificate.chain_digest();
        let task = self.tasks.entry(chain).or_insert_with(|| {
            let known = self.shares.entry(secret.map(|it| it.namespace.clone())).or_default();
            let share = known
                .upgrade()
                .unwrap_or_else(|| Semaphore::new(MAX_REQUESTS_PER_NAMESPACE).into());
            *known = Arc::downgrade(&share);
            let secret = secret.map_or("--default-ssl-certificate".to_owned(), ToString::to_string);
            let renewal = Renewal { context: self.context.clone(), secret, share };
            let certificate = certificate.clone();
            let handle = tokio::spawn(async move { renewal.run(&certificate).await });
            Task { users: 0, _handle: AbortOnDropHandle::new(handle) }
        });
        task.users += 1;
        chain
    }

    /// Returns whether that was the chain's last user.
    fn remove_user(&mut self, chain: Digest) -> bool {
        let Entry::Occupied(mut task) = self.tasks.entry(chain) else { return false };
        task.get_mut().users -= 1;
        let is_unused = task.get().users == 0;
        if is_unused {
            task.remove();
        }
        is_unused
    }
}

fn users<'a>(
    certificates: impl Iterator<Item = &'a CertificateId>,
    sockets: impl Iterator<Item = &'a Socket>,
) -> BTreeSet<User> {
    certificates.cloned().map(User::Hosts).chain(sockets.copied().map(User::Gateway)).collect()
}
