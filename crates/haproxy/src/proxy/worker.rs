//! The worker that we loaded, and the runtime commands that keep it current.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hawser_model::{BackendId, Certificate, Model};

use super::ejections::Ejections;
use super::staples::Stapled;
use crate::encoding::assets::Asset;
use crate::encoding::backends;
use crate::encoding::certificates::{self, CrtListLine, StoredPem};
use crate::encoding::servers::Server;
use crate::plan::{Leftover, ListChange, PartialAsset, Running, Slice, plan};
use crate::runtime::{Client, Command, RuntimeError};

/// Cleaning up may delay a waiting change by about this much.
const CLEANUP_SLICE: Duration = Duration::from_millis(2);

const ENTRIES_PER_DELETION: usize = 100;

pub struct Worker {
    pub client: Client,
    pub pid: u64,
    pub running: Running,
    pub ejections: Ejections,
    pub stapled: Stapled,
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
    pub async fn update(&mut self, desired: &Model, slice: &Slice) -> Result<(), UpdateError> {
        let plan = plan(&self.running, desired, slice);
        if let Some(files) = plan.stored_files() {
            self.stapled.note_stored(&files);
        }
        let mut entries = Vec::new();
        for asset in plan.assets {
            for stored in asset.stored() {
                self.client.store(&stored, true).await?;
            }
            entries.extend(self.fill(asset, usize::MAX));
        }
        for asset in &slice.filling {
            entries.extend(self.fill(asset.clone(), Slice::MAX_ENTRIES));
        }
        let Self { client, running, .. } = self;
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
            let is_renewal = line.as_ref().map(CrtListLine::listed)
                == running.crt_list.get(&name).map(CrtListLine::listed);
            let outcome = match line.as_ref().and_then(|line| line.copy.as_ref()) {
                Some(copy) if is_renewal => client.store(copy, false).await,
                _ => add_line(client, line.as_ref()).await,
            };
            replaced.extend(match (outcome, line) {
                (Ok(_), Some(line)) => running.crt_list.insert(name, line).filter(|_| !is_renewal),
                (Ok(_), None) => running.crt_list.remove(&name),
                (Err(cause @ RuntimeError::Refused { .. }), Some(line)) => {
                    failures.push((line.certificate, cause));
                    None
                }
                (Err(error), _) => return Err(error.into()),
            });
        }
        let listed = Vec::from_iter(replaced.iter().map(CrtListLine::listed));
        client.delete_crt_list_lines(certificates::LIST, &listed).await?;
        let copies = replaced.iter().filter_map(|line| line.copy.as_ref());
        client
            .run(&Vec::from_iter(copies.map(|copy| Command::delete_stored(copy.kind, &copy.file))))
            .await?;
        let mut suspects: Vec<_> =
            failures.iter().filter_map(|(id, _)| desired.certificates.get(id).cloned()).collect();
        suspects.dedup();
        if let Some((_, cause)) = failures.pop() {
            return Err(UpdateError::Certificates { suspects, cause });
        }
        for ListChange { list, added, removed } in &plan.socket_lists {
            let additions = added.iter().map(|line| Command::add_crt_list_line(list, line));
            client.run(&Vec::from_iter(additions)).await?;
            client.delete_crt_list_lines(list, removed).await?;
        }
        for commands in [plan.additions, plan.routes, plan.removals] {
            client.run(&commands).await?;
        }
        running.advance(desired, &slice.touched, slice.backends(desired), Instant::now());
        for (id, _) in slice.backends(desired) {
            self.follow_endpoints(id).await?;
        }
        Ok(())
    }

    /// A load reads only the files that some line names, and a backend without servers has no line.
    /// Updates expect the worker to hold every asset.
    pub async fn store_unnamed_assets(&mut self) -> Result<(), RuntimeError> {
        let assets =
            BTreeSet::from_iter(self.running.model.backends.keys().flat_map(Asset::of_backend));
        for stored in assets.iter().flat_map(Asset::stored) {
            self.client.store_if_absent(&stored).await?;
        }
        Ok(())
    }

    /// A standby server must not outlast its endpoint.
    async fn follow_endpoints(&mut self, id: &BackendId) -> Result<(), RuntimeError> {
        if !self.ejections.concerns(id) {
            return Ok(());
        }
        self.ejections.review(&mut self.client, &mut self.running, id).await
    }

    /// HAProxy has reported a change of health in the backend of this name.
    pub async fn review_health(&mut self, name: &str) -> Result<(), RuntimeError> {
        let Some(id) = backends::find(&self.running.model, name).cloned() else { return Ok(()) };
        self.ejections.review(&mut self.client, &mut self.running, &id).await
    }

    /// The commands that add up to `most` of the entries that the worker lacks of an asset.
    fn fill(&mut self, asset: Asset, most: usize) -> Vec<Command> {
        let PartialAsset { entries, present } = (self.running.partial.remove(&asset))
            .unwrap_or_else(|| PartialAsset { entries: asset.entries(), present: 0 });
        let next = entries.iter().skip(present).take(most);
        let commands = Vec::from_iter(
            next.map(|entry| Command::add_entry(&entry.map, &entry.key, &entry.value)),
        );
        let present = present + commands.len();
        if present < entries.len() {
            self.running.partial.insert(asset.clone(), PartialAsset { entries, present });
        }
        self.running.add(asset, Instant::now());
        commands
    }

    /// Deletes the leftovers that are idle, and returns whether more are due.
    ///
    /// A busy one is tried again later, since HAProxy's `wait` command would block our connection.
    ///
    /// A request that has been waiting for the agent since `waiting_since` chose its backend before
    /// that, so whatever was still in use then is kept.
    pub async fn clean_up(&mut self, waiting_since: Option<Instant>) -> Result<bool, RuntimeError> {
        let started = Instant::now();
        while let Some(leftover) = self.running.due(waiting_since.unwrap_or_else(Instant::now)) {
            if started.elapsed() > CLEANUP_SLICE {
                return Ok(true);
            }
            let deleted = match &leftover {
                Leftover::Server(id, server) => {
                    self.client.attempt(&[Command::delete_server(id, server)]).await?
                }
                Leftover::Backend(id) => self.delete_backend(id).await?,
                Leftover::Asset(asset) => {
                    if !self.delete_some_entries(asset).await? {
                        continue;
                    }
                    self.delete_stored(asset).await?
                }
            };
            if deleted {
                self.running.forget(&leftover, Instant::now());
            } else {
                self.running.postpone(&leftover, Instant::now());
            }
        }
        Ok(false)
    }

    async fn delete_stored(&mut self, asset: &Asset) -> Result<bool, RuntimeError> {
        for (at, stored) in asset.stored().iter().enumerate() {
            // An asset's parts are always used together, so if HAProxy deletes the first, it
            // deletes the rest.
            let delete = [Command::delete_stored(stored.kind, &stored.file)];
            if at > 0 {
                self.client.run(&delete).await?;
            } else if !self.client.attempt(&delete).await? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Deletes the asset's last entries, and returns whether none is left.
    async fn delete_some_entries(&mut self, asset: &Asset) -> Result<bool, RuntimeError> {
        let PartialAsset { entries, present } =
            self.running.partial.remove(asset).unwrap_or_else(|| {
                let entries = asset.entries();
                PartialAsset { present: entries.len(), entries }
            });
        let left = present.saturating_sub(ENTRIES_PER_DELETION);
        let last = entries.iter().take(present).skip(left);
        self.client
            .run(&Vec::from_iter(last.map(|entry| Command::delete_entry(&entry.map, &entry.key))))
            .await?;
        if left > 0 {
            self.running.partial.insert(asset.clone(), PartialAsset { entries, present: left });
        }
        Ok(left == 0)
    }

    async fn delete_backend(&mut self, id: &BackendId) -> Result<bool, RuntimeError> {
        let backend = self.running.model.backends.get(id).cloned().unwrap_or_default();
        if !backend.servers().is_empty() {
            // A request that is still being received has not chosen its server yet. HAProxy walks all
            // backends to answer this, so it is asked only while there are servers to lose.
            if !self.client.backend_is_idle(id).await? {
                return Ok(false);
            }
            let servers = Server::all(id, &backend, &self.running.model.settings);
            let disable =
                Vec::from_iter(servers.map(|server| Command::disable_server(id, &server)));
            self.client.run(&disable).await?;
            self.running.set_servers(id, Arc::default(), Instant::now());
            self.follow_endpoints(id).await?;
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

/// Adds a line to the certificate list, with its copy of the certificate if it has one. After a
/// refusal the worker is as it was.
async fn add_line(client: &mut Client, line: Option<&CrtListLine>) -> Result<(), RuntimeError> {
    let Some(line) = line else { return Ok(()) };
    if let Some(copy) = &line.copy {
        client.store(copy, true).await?;
    }
    let outcome =
        client.run(&[Command::add_crt_list_line(certificates::LIST, &line.listed())]).await;
    if let (Err(RuntimeError::Refused { .. }), Some(copy)) = (&outcome, &line.copy) {
        client.attempt(&[Command::delete_stored(copy.kind, &copy.file)]).await?;
    }
    outcome.map(drop)
}
