//! The worker that we loaded, and the runtime commands that keep it current.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hawser_model::{BackendId, Certificate, Model, Touched};

use crate::encoding::assets::Asset;
use crate::encoding::certificates::{self, StoredPem};
use crate::plan::{Leftover, Running, plan};
use crate::runtime::{Client, Command, RuntimeError};

/// Cleaning up may delay a waiting change by about this much.
const CLEANUP_SLICE: Duration = Duration::from_millis(2);

pub struct Worker {
    pub client: Client,
    pub pid: u64,
    pub running: Running,
}

pub enum UpdateError {
    /// HAProxy refused a certificate. Routes and backends are untouched, and `running` is still
    /// right.
    Certificates { suspects: Vec<Arc<Certificate>>, cause: RuntimeError },
    /// Nobody knows what the worker holds now.
    Runtime(RuntimeError),
}

impl From<RuntimeError> for UpdateError {
    fn from(error: RuntimeError) -> Self {
        Self::Runtime(error)
    }
}

impl Worker {
    pub async fn update(&mut self, desired: &Model, touched: &Touched) -> Result<(), UpdateError> {
        let Self { client, running, .. } = self;
        let plan = plan(running, desired, touched);
        let mut entries = Vec::new();
        for asset in plan.assets {
            for stored in asset.stored() {
                client.store(&stored, true).await?;
            }
            entries.extend(
                asset.entries().iter().map(|it| Command::add_entry(&it.map, &it.key, &it.value)),
            );
            running.add(asset, Instant::now());
        }
        client.run(&entries).await?;
        let mut failures = Vec::new();
        for (id, certificate) in plan.certificates {
            let is_new = !running.model.certificates.contains_key(&id);
            match client
                .store(&StoredPem::certificate(certificates::file(&id), &certificate), is_new)
                .await
            {
                Ok(()) => {
                    running.model.certificates.insert(id, certificate);
                }
                Err(cause @ RuntimeError::Refused { .. }) => failures.push((id, cause)),
                Err(error) => return Err(error.into()),
            }
        }
        // The new lines come first, so that no handshake falls between the two.
        let mut replaced = Vec::new();
        for (name, line) in plan.crt_list {
            let added = Vec::from_iter(line.as_ref().map(Command::add_crt_list_line));
            replaced.extend(match (client.run(&added).await, line) {
                (Ok(_), Some(line)) => running.crt_list.insert(name, line),
                (Ok(_), None) => running.crt_list.remove(&name),
                (Err(cause @ RuntimeError::Refused { .. }), Some(line)) => {
                    failures.push((line.certificate, cause));
                    None
                }
                (Err(error), _) => return Err(error.into()),
            });
        }
        client.delete_crt_list_lines(&replaced).await?;
        let mut suspects: Vec<_> =
            failures.iter().filter_map(|(id, _)| desired.certificates.get(id).cloned()).collect();
        suspects.dedup();
        if let Some((_, cause)) = failures.pop() {
            return Err(UpdateError::Certificates { suspects, cause });
        }
        for commands in [plan.additions, plan.routes, plan.removals] {
            client.run(&commands).await?;
        }
        running.advance(desired, touched, Instant::now());
        Ok(())
    }

    /// Deletes the leftovers that are idle, and returns whether more are due.
    ///
    /// A busy one is tried again later, since HAProxy's `wait` command would block our connection.
    pub async fn clean_up(&mut self) -> Result<bool, RuntimeError> {
        let started = Instant::now();
        while let Some(leftover) = self.running.due(Instant::now()) {
            if started.elapsed() > CLEANUP_SLICE {
                return Ok(true);
            }
            let deleted = match &leftover {
                Leftover::Server(id, server) => {
                    self.client.attempt(&[Command::delete_server(id, server)]).await?
                }
                Leftover::Backend(id) => self.delete_backend(id).await?,
                Leftover::Asset(asset) => self.delete_asset(asset).await?,
            };
            if deleted {
                self.running.forget(&leftover, Instant::now());
            } else {
                self.running.postpone(&leftover, Instant::now());
            }
        }
        Ok(false)
    }

    async fn delete_asset(&mut self, asset: &Asset) -> Result<bool, RuntimeError> {
        for (at, stored) in asset.stored().iter().enumerate() {
            // Whatever uses one part uses them all, so only the first can be refused.
            let delete = [Command::delete_stored(stored.kind, &stored.file)];
            if at > 0 {
                self.client.run(&delete).await?;
            } else if !self.client.attempt(&delete).await? {
                return Ok(false);
            }
        }
        let mut entries = asset.entries();
        // One deletion takes all the entries of a key.
        entries.sort_by(|a, b| a.key.cmp(&b.key));
        entries.dedup_by(|a, b| a.key == b.key);
        let deletions =
            Vec::from_iter(entries.iter().map(|it| Command::delete_entry(&it.map, &it.key)));
        self.client.run(&deletions).await.map(|_| true)
    }

    async fn delete_backend(&mut self, id: &BackendId) -> Result<bool, RuntimeError> {
        // A request that is still being received has not chosen its server yet.
        if !self.client.backend_is_idle(id).await? {
            return Ok(false);
        }
        let backend = self.running.model.backends.get(id).cloned().unwrap_or_default();
        if !backend.servers().is_empty() {
            let disable: Vec<_> = backend
                .servers()
                .iter()
                .map(|server| Command::disable_server(id, server))
                .collect();
            self.client.run(&disable).await?;
            self.running.set_servers(id, Arc::default(), Instant::now());
            return Ok(false);
        }
        let deleted = self
            .client
            .attempt(&[Command::unpublish_backend(id), Command::delete_backend(id)])
            .await?;
        if !deleted {
            self.client.run(&[Command::publish_backend(id)]).await?;
        }
        Ok(deleted)
    }
}
