//! Owns HAProxy, and carries out updates and loads.

use std::collections::BTreeSet;
use std::io::PipeWriter;
use std::net::SocketAddr;
use std::time::Duration;

use hawser_model::{BackendId, Digest, Model, Rejected, Socket, SocketProtocol, Staple, Touched};
use tokio::time::{Instant, sleep_until};
use tracing::{info, warn};

use super::decision::{Decision, State, reason_to_load};
use super::drain;
use super::health::Health;
use super::outcome::{Applied, ApplyError, LoadReason, WorkerStats};
use super::preflight::Preflight;
use super::staples::{Stapled, Staples};
use super::worker::{UpdateError, Worker};
use crate::encoding::gateway::sockets;
use crate::encoding::{self, certificates};
use crate::http3;
use crate::options::Options;
use crate::plan::{Running, Slice};
use crate::process::{self, Folder, HealthReports, Master, MasterError, StartupError};
use crate::render::{LoadContext, Template, header_room};
use crate::runtime::{Client, Command, RuntimeError};
use crate::spoe::Sockets;

const PAUSE_BETWEEN_LOADS: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(8);

pub struct Proxy {
    options: Options,
    template: Template,
    records: PipeWriter,
    // Declared before the folder, so that HAProxy ends before its files go.
    master: Option<Master>,
    folder: Folder,
    worker: Option<Worker>,
    /// Set whenever `worker` is missing or cannot be trusted.
    load_needed: Option<LoadReason>,
    /// The earliest time for the next load. `pause` doubles with each load that fails.
    next_load: Instant,
    pause: Duration,
    health: Health,
    reports: HealthReports,
    staples: Staples,
    context: LoadContext,
    /// The Gateways' sockets that the last load bound.
    bound: BTreeSet<Socket>,
}

impl Proxy {
    /// HAProxy starts at the first [`Proxy::apply`], and writes its records to the pipe.
    pub async fn new(
        mut options: Options,
        template: Template,
        records: PipeWriter,
    ) -> Result<Self, StartupError> {
        options.binary = process::locate(&options).await?;
        Ok(Self {
            folder: Folder::open(options.state_dir.as_deref())?,
            options,
            template,
            records,
            master: None,
            worker: None,
            load_needed: Some(LoadReason::Start),
            next_load: Instant::now(),
            pause: PAUSE_BETWEEN_LOADS,
            health: Health::new(),
            reports: HealthReports::default(),
            staples: Staples::default(),
            context: LoadContext::default(),
            bound: BTreeSet::new(),
        })
    }

    pub fn agent_sockets(&self) -> Sockets {
        let folder = self.folder.path();
        Sockets {
            agent: folder.join(encoding::AGENT_SOCKET),
            relay: folder.join(encoding::RELAY_SOCKET),
            exit: folder.join(encoding::EXIT_SOCKET),
            folder: folder.to_owned(),
        }
    }

    /// The model that HAProxy serves, and also the backends that are still draining.
    pub fn applied(&self) -> Option<&Model> {
        self.worker.as_ref().map(|worker| &worker.running.model)
    }

    /// The backend's pods that are left out because they accept no connection.
    pub fn ejected(&self, id: &BackendId) -> Vec<SocketAddr> {
        self.worker.as_ref().map(|worker| worker.ejections.pods_of(id)).unwrap_or_default()
    }

    /// Sets or forgets the OCSP response of a certificate's chain. [`Proxy::check_worker`] sends it.
    pub fn set_staple(&mut self, chain: Digest, staple: Option<Staple>) {
        self.staples.set(chain, staple);
        if let Some(worker) = &mut self.worker {
            worker.stapled.is_behind = true;
        }
    }

    fn has_staples_to_send(&self) -> bool {
        !self.staples.is_empty() && self.worker.as_ref().is_some_and(|it| it.stapled.is_behind)
    }

    /// Whether a worker is running, even if it is behind the model.
    pub fn is_serving(&self) -> bool {
        self.worker.is_some()
    }

    /// Brings HAProxy closer to the model. `pending` must cover every difference between the two, and
    /// loses what has been applied.
    pub async fn apply(
        &mut self,
        model: &Model,
        pending: &mut Touched,
    ) -> Result<Applied, ApplyError> {
        let has_changes = !pending.is_empty();
        if self.state(has_changes).decide() == Decision::Wait {
            return Ok(Applied::Postponed);
        }
        let unbound = self.unbound_sockets(model, pending);
        let busy = self.preflight(model).busy_sockets(&unbound, &self.bound);
        if !busy.is_empty() {
            return Ok(Applied::Rejected(busy));
        }
        if !unbound.is_empty() {
            self.load_needed.get_or_insert(LoadReason::GatewaySockets);
        }
        // No command can be about the others. Hawser itself has those for UDP.
        pending.sockets.retain(|socket| self.bound.contains(socket));
        self.note_reason_to_load(model, pending);
        if pending.listeners || self.load_needed.is_some() {
            let busy = self.preflight(model).busy_ports();
            if !busy.is_empty() {
                return Ok(Applied::Rejected(busy));
            }
        }
        let mut outcome = Applied::Unchanged;
        if self.state(has_changes).decide() == Decision::Update {
            outcome = self.update(model, pending).await;
        }
        match self.state(false).decide() {
            _ if matches!(outcome, Applied::Rejected(_)) => Ok(outcome),
            Decision::Load(reason) => self.load_and_pause(model, pending, reason).await,
            Decision::Wait => Ok(Applied::Postponed),
            Decision::Nothing | Decision::Update => Ok(outcome),
        }
    }

    fn unbound_sockets(&self, model: &Model, touched: &Touched) -> Vec<Socket> {
        let is_needed = |socket: &&Socket| {
            socket.protocol != SocketProtocol::Udp && model.listeners.gateways.contains_key(socket)
        };
        touched.sockets.difference(&self.bound).filter(is_needed).copied().collect()
    }

    fn state(&self, has_changes: bool) -> State {
        State {
            has_worker: self.worker.is_some(),
            load_needed: self.load_needed,
            may_load: Instant::now() >= self.next_load,
            has_changes,
        }
    }

    fn preflight<'a>(&'a self, model: &'a Model) -> Preflight<'a> {
        Preflight {
            binary: &self.options.binary,
            folder: self.folder.path(),
            model,
            running: self.worker.as_ref().map(|worker| &worker.running),
        }
    }

    fn note_reason_to_load(&mut self, model: &Model, touched: &Touched) {
        // The port that called for the load may have been set aside since.
        if self.load_needed == Some(LoadReason::TcpPorts) && touched.listeners {
            self.load_needed = None;
        }
        let Some(worker) = &self.worker else { return };
        let room = self.context.header_room;
        self.load_needed = self
            .load_needed
            .or_else(|| reason_to_load(&worker.running.model, model, touched, room));
        if !self.options.dynamic_updates
            && self.state(!touched.is_empty()).decide() == Decision::Update
        {
            self.load_needed = Some(LoadReason::DynamicUpdatesOff);
        }
    }

    async fn update(&mut self, model: &Model, pending: &mut Touched) -> Applied {
        let Some(worker) = &self.worker else { return Applied::Postponed };
        let mut slice = Slice::next(&worker.running, model, pending);
        let backends = slice.touched.backends.iter().chain(slice.growing.keys()).cloned().collect();
        let rejected = self
            .preflight(model)
            .bad_assets(&Touched {
                backends,
                hosts: slice.touched.hosts.clone(),
                sockets: slice.touched.sockets.clone(),
                ..Touched::default()
            })
            .await;
        if !rejected.is_empty() {
            return Applied::Rejected(rejected);
        }
        if self.load_needed.is_some() {
            // A reload is pending and will apply the TCP services, so this update leaves them out.
            (pending.listeners, slice.touched.listeners) = (false, false);
        }
        let Some(worker) = &mut self.worker else { return Applied::Postponed };
        let error = match worker.update(model, &slice).await {
            Ok(()) => {
                slice.remove_from(pending);
                return if pending.is_empty() { Applied::Updated } else { Applied::PartlyUpdated };
            }
            Err(UpdateError::Runtime(error)) => error,
            Err(UpdateError::Certificates { suspects, cause }) => {
                let suspects = suspects.into_iter().map(Rejected::Certificate).collect();
                let rejected = self.preflight(model).try_out(suspects).await;
                if !rejected.is_empty() {
                    return Applied::Rejected(rejected);
                }
                cause
            }
        };
        self.require_load(&error).await;
        Applied::Postponed
    }

    async fn load_and_pause(
        &mut self,
        model: &Model,
        pending: &mut Touched,
        reason: LoadReason,
    ) -> Result<Applied, ApplyError> {
        self.folder
            .restore()
            .map_err(ApplyError::Files)
            .inspect_err(|_| self.next_load = Instant::now() + LONGEST_PAUSE)?;
        let rejected = self.preflight(model).bad_assets(pending).await;
        if !rejected.is_empty() {
            return Ok(Applied::Rejected(rejected));
        }
        let outcome = self.load(model, reason).await;
        if let Err(ApplyError::Master(MasterError::Refused(alerts))) = &outcome
            && alerts.contains(certificates::LIST)
        {
            let suspects =
                model.certificates.values().cloned().map(Rejected::Certificate).collect();
            let rejected = self.preflight(model).try_out(suspects).await;
            if !rejected.is_empty() {
                return Ok(Applied::Rejected(rejected));
            }
        }
        self.pause =
            if outcome.is_ok() { PAUSE_BETWEEN_LOADS } else { LONGEST_PAUSE.min(self.pause * 2) };
        self.next_load = Instant::now() + self.pause;
        outcome?;
        *pending = Touched::default();
        Ok(Applied::Loaded(reason))
    }

    /// Resolves when it is time to call [`Proxy::check_worker`] and then [`Proxy::apply`]. Safe to cancel.
    pub async fn next_wake_up(&mut self) {
        let (load, check) = (
            self.load_needed.map(|_| self.next_load),
            self.state(false).trusts_worker().then_some(self.health.next_check),
        );
        let is_trusted = self.state(false).trusts_worker();
        let staples = (is_trusted && self.has_staples_to_send()).then(Instant::now);
        let due =
            load.into_iter().chain(check).chain(staples).min().unwrap_or(self.health.next_check);
        match &mut self.master {
            Some(master) => tokio::select! {
                () = sleep_until(due) => {}
                _ = master.exited() => {}
                () = self.reports.arrival(), if is_trusted => {}
            },
            None => sleep_until(due).await,
        }
    }

    /// Checks that our worker is alive, and deletes what has finished draining. `waiting_since` is when
    /// the oldest request that is now in the agent's hands came to it.
    pub async fn check_worker(
        &mut self,
        waiting_since: Option<std::time::Instant>,
    ) -> Option<WorkerStats> {
        if let Some(status) = self.master.as_mut().and_then(Master::exit_status) {
            warn!("HAProxy ended unexpectedly ({status})");
            self.load_needed = Some(LoadReason::WorkerLost);
            self.kill().await;
        }
        let is_trusted = self.state(false).trusts_worker();
        let has_staples = self.has_staples_to_send();
        let worker = self.worker.as_mut().filter(|_| is_trusted)?;
        let had_short_timeouts = self.context.short_timeouts;
        let checked = async {
            for backend in self.reports.take() {
                worker.review_health(&backend).await?;
            }
            if has_staples {
                self.staples.send(&mut worker.client, &worker.running, &mut worker.stapled).await?;
            }
            self.health
                .check(worker, &self.options.capacity, &mut self.context, waiting_since)
                .await
        };
        let stats = match checked.await {
            Ok(stats) => stats,
            Err(error) => {
                self.require_load(&error).await;
                return None;
            }
        };
        if stats.info.number("Stopping") != 0 {
            warn!("someone else told HAProxy's worker to stop");
            self.load_needed = Some(LoadReason::WorkerLost);
        } else if !self.folder.is_intact() && self.load_needed.is_none() {
            warn!(
                "someone deleted files in {:?}, so HAProxy is started afresh",
                self.folder.path()
            );
            self.load_needed = Some(LoadReason::FilesLost);
        } else if self.context.short_timeouts != had_short_timeouts {
            self.load_needed.get_or_insert(LoadReason::Crowding);
        }
        Some(stats)
    }

    /// Fails `/healthz` on the traffic ports, and closes each connection after its next response.
    pub async fn announce_stop(&mut self) {
        self.context.stopping = true;
        if let Some(worker) = &mut self.worker
            && let Err(error) = worker.client.run(&[Command::set_stopping()]).await
        {
            self.require_load(&error).await;
        }
    }

    /// Stops accepting, and returns once open requests have finished or run out of time.
    pub async fn drain(mut self) {
        // Our own connections would keep the workers alive, so they are closed here.
        self.health.dropped_records.stop_following().await;
        let ports = self.worker.take().map(|worker| worker.running.model.listeners.ports());
        if let Some(master) = &mut self.master {
            drain::drain(master, &ports.unwrap_or_default(), self.options.drain_timeout).await;
        }
        self.kill().await;
    }

    async fn load(&mut self, model: &Model, reason: LoadReason) -> Result<(), ApplyError> {
        let started = Instant::now();
        self.context.header_room =
            header_room(model, model.hosts.values(), self.context.header_room);
        // This is asked before the files are written, which would hide their loss.
        let is_intact = self.folder.is_intact();
        let files = self.template.render(&self.options, self.context, model)?;
        let written = (self.folder.write(&files))
            .and_then(|()| self.staples.write(&self.folder, model, &files))
            .map_err(ApplyError::Files);
        drop(files);
        let outcome = match written {
            Ok(stapled) => {
                self.start_or_reload(model, is_intact, stapled).await.map_err(ApplyError::Master)
            }
            Err(error) => Err(error),
        };
        if let (Err(error), Ok(())) = (self.folder.seal(), &outcome) {
            warn!("cannot tidy HAProxy's files after loading them: {error}");
        }
        outcome?;
        if let Some(worker) = &mut self.worker
            && let Err(error) = worker.store_unnamed_assets().await
        {
            self.require_load(&error).await;
        }
        http3::warn_of_obstacles(&self.options, &model.settings);
        let took_ms = started.elapsed().as_millis() as u64;
        info!(reason = %reason.label(), hosts = model.hosts.len(), backends = model.backends.len(), took_ms, "loaded HAProxy");
        Ok(())
    }

    async fn start_or_reload(
        &mut self,
        model: &Model,
        is_intact: bool,
        stapled: Stapled,
    ) -> Result<(), MasterError> {
        let former = self.worker.as_ref().map(|worker| worker.pid);
        // A reload keeps the old sockets, and the folder that the master was started in.
        let reloaded = if is_intact { self.reload(former).await } else { Ok(None) };
        let (client, pid) = match reloaded {
            Ok(Some(worker)) => worker,
            Err(refused @ MasterError::Refused(_)) => return Err(refused),
            Ok(None) => self.start(former, is_intact).await?,
            Err(error) => {
                warn!("{error}; starting HAProxy again");
                self.kill().await;
                self.start(None, is_intact).await?
            }
        };
        let replaced = self.worker.replace(Worker {
            client,
            pid,
            running: Running::loaded(model),
            ejections: Default::default(),
            stapled,
        });
        self.load_needed = None;
        let pools = self.options.gateway.map(|gateway| gateway.pools);
        self.bound = pools.map(|pools| sockets::bound(pools, model)).unwrap_or_default();
        self.health.dropped_records.note_new_worker(replaced.map(|worker| worker.client));
        self.folder.note_needed_files();
        Ok(())
    }

    /// Returns `None` if there is no master that can reload, so that a new one must start.
    async fn reload(&mut self, former: Option<u64>) -> Result<Option<(Client, u64)>, MasterError> {
        let Some(master) = &mut self.master else { return Ok(None) };
        if !master.can_reload().await? {
            return Ok(None);
        }
        master.reload().await?;
        master.worker(former).await.map(Some)
    }

    /// If it fails, a master that was there goes on serving.
    async fn start(
        &mut self,
        former: Option<u64>,
        inherit_sockets: bool,
    ) -> Result<(Client, u64), MasterError> {
        let (binary, records) = (&self.options.binary, self.records.try_clone()?.into());
        let mut master = match &mut self.master {
            Some(master) => master.spawn_successor(binary, records, inherit_sockets)?,
            None => Master::spawn(binary, self.folder.path(), records, self.reports.clone())?,
        };
        let worker = master.worker(former).await;
        if worker.is_err() {
            master.kill().await;
            return worker;
        }
        if let Some(predecessor) = self.master.take() {
            master.follow(predecessor).await;
        }
        self.master = Some(master);
        worker
    }

    /// Notes that the worker's state is no longer known.
    async fn require_load(&mut self, error: &RuntimeError) {
        warn!("HAProxy must be loaded again: {error}");
        self.load_needed = Some(match error {
            RuntimeError::Refused { .. } | RuntimeError::Locked => LoadReason::CommandFailed,
            RuntimeError::Lost(_) => LoadReason::WorkerLost,
            // It could not hand over its listeners, so a reload would hang.
            RuntimeError::Silent => {
                self.kill().await;
                LoadReason::WorkerFrozen
            }
        });
    }

    async fn kill(&mut self) {
        self.worker = None;
        if let Some(master) = self.master.take() {
            master.kill().await;
        }
    }
}
