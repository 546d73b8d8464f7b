//! Owns HAProxy, and chooses between an update and a load.

mod drain;
mod outcome;
mod screening;
mod worker;

use std::io::PipeWriter;
use std::time::Duration;

use hawser_model::{Model, Refusal, Touched};
use tokio::time::{Instant, sleep_until};
use tracing::{info, warn};

use crate::agent::Sockets;
use crate::layout::{self, certificates};
use crate::plan::Running;
use crate::process::{self, Folder, Master, MasterError};
use crate::render::{Moment, Template, header_room};
use crate::runtime::{Client, Command, RuntimeError};
use crate::{Options, StartupError};
pub use outcome::{Applied, ApplyError, LoadReason, WorkerStats};
use worker::{UpdateError, Worker};

const CHECK_INTERVAL: Duration = Duration::from_secs(1);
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
    next_load: Instant,
    pause: Duration,
    next_check: Instant,
    dropped_records: u64,
    moment: Moment,
}

impl Proxy {
    /// HAProxy starts at the first [`Proxy::apply`], and writes its records to the pipe.
    pub async fn new(
        mut options: Options,
        template: Template,
        records: PipeWriter,
    ) -> Result<Self, StartupError> {
        options.binary = process::locate(&options.binary).await?;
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
            next_check: Instant::now(),
            dropped_records: 0,
            moment: Moment::default(),
        })
    }

    pub fn agent_sockets(&self) -> Sockets {
        let folder = self.folder.path();
        Sockets { agent: folder.join(layout::AGENT_SOCKET), exit: folder.join(layout::EXIT_SOCKET) }
    }

    /// With the backends that are still draining.
    pub fn applied(&self) -> Option<&Model> {
        self.worker.as_ref().map(|worker| &worker.running.model)
    }

    /// Whether a worker is running, even if it is behind the model.
    pub fn is_serving(&self) -> bool {
        self.worker.is_some()
    }

    /// `touched` must cover every difference since the last `Updated` or `Loaded`.
    pub async fn apply(&mut self, model: &Model, touched: &Touched) -> Result<Applied, ApplyError> {
        if !self.trusts_worker() && Instant::now() < self.next_load {
            return Ok(Applied::Postponed);
        }
        if let Some(refused) = self.screen(model, touched).await {
            return Ok(refused);
        }
        self.load_needed = self.load_needed.or_else(|| self.reason_to_load(model, touched));
        // Routes and endpoints do not wait for a load, which may go on failing.
        let outcome = match self.trusts_worker() && !touched.is_empty() {
            true => self.update(model, touched).await,
            false if self.trusts_worker() => Applied::Unchanged,
            false => Applied::Postponed,
        };
        if matches!(outcome, Applied::Refused(_))
            || self.load_needed.is_none()
            || Instant::now() < self.next_load
        {
            return Ok(outcome);
        }
        let reason = self.load_needed.unwrap_or(LoadReason::Start);
        let outcome = self.load(model, reason).await;
        if let Err(ApplyError::Master(MasterError::Refused(alerts))) = &outcome
            && alerts.contains(certificates::LIST)
            && let Some(refused) = self
                .try_out(
                    model,
                    model.certificates.values().cloned().map(Refusal::Certificate).collect(),
                )
                .await
        {
            return Ok(refused);
        }
        self.pause =
            if outcome.is_ok() { PAUSE_BETWEEN_LOADS } else { LONGEST_PAUSE.min(self.pause * 2) };
        self.next_load = Instant::now() + self.pause;
        outcome.map(|()| Applied::Loaded(reason))
    }

    fn trusts_worker(&self) -> bool {
        use LoadReason::*;
        self.worker.is_some()
            && matches!(self.load_needed, None | Some(Settings | TcpPorts | HeaderRoom))
    }

    async fn update(&mut self, model: &Model, touched: &Touched) -> Applied {
        let Some(worker) = self.worker.as_mut().filter(|_| self.options.dynamic_updates) else {
            self.load_needed = Some(LoadReason::DynamicUpdatesOff);
            return Applied::Postponed;
        };
        // The load that is due brings the TCP services.
        let without_globals =
            self.load_needed.map(|_| Touched { globals: false, ..touched.clone() });
        match worker.update(model, without_globals.as_ref().unwrap_or(touched)).await {
            Ok(()) => return Applied::Updated,
            Err(UpdateError::Runtime(error)) => self.distrust(&error).await,
            Err(UpdateError::Certificates { suspects, cause }) => {
                match self
                    .try_out(model, suspects.into_iter().map(Refusal::Certificate).collect())
                    .await
                {
                    Some(refused) => return refused,
                    None => self.distrust(&cause).await,
                }
            }
        }
        Applied::Postponed
    }

    /// Resolves when it is time to call [`Proxy::tend`] and then [`Proxy::apply`]. Safe to cancel.
    pub async fn attention(&mut self) {
        let (load, check) = (
            self.load_needed.map(|_| self.next_load),
            self.trusts_worker().then_some(self.next_check),
        );
        let due = load.into_iter().chain(check).min().unwrap_or(self.next_check);
        match &mut self.master {
            Some(master) => tokio::select! {
                () = sleep_until(due) => {}
                _ = master.exited() => {}
            },
            None => sleep_until(due).await,
        }
    }

    /// Checks that our worker is alive, and deletes what has finished draining.
    pub async fn tend(&mut self) -> Option<WorkerStats> {
        if let Some(status) = self.master.as_mut().and_then(Master::exit_status) {
            warn!("HAProxy ended unexpectedly ({status})");
            self.load_needed = Some(LoadReason::WorkerLost);
            self.kill().await;
        }
        let is_trusted = self.trusts_worker();
        let worker = self.worker.as_mut().filter(|_| is_trusted)?;
        let check = async { Ok((worker.clean_up().await?, worker.client.info().await?)) };
        let (more_due, info) = match check.await {
            Ok(found) => found,
            Err(error) => {
                self.distrust(&error).await;
                return None;
            }
        };
        if info.number("Stopping") != 0 {
            warn!("someone else told HAProxy's worker to stop");
            self.load_needed = Some(LoadReason::WorkerLost);
        }
        self.next_check =
            Instant::now() + if more_due { Duration::from_millis(2) } else { CHECK_INTERVAL };
        let before = std::mem::replace(&mut self.dropped_records, info.number("DroppedLogs"));
        let dropped_records = self.dropped_records.saturating_sub(before);
        Some(WorkerStats { info, dropped_records, leftovers: worker.running.leftover_count() })
    }

    /// Fails `/healthz` on the traffic ports, and closes each connection after its next response.
    pub async fn announce_stop(&mut self) {
        self.moment.stopping = true;
        if let Some(worker) = &mut self.worker
            && let Err(error) = worker.client.run(&[Command::set_stopping()]).await
        {
            self.distrust(&error).await;
        }
    }

    /// Stops accepting, and returns once open requests have finished or run out of time.
    pub async fn drain(mut self) {
        // Our own connection would keep the worker alive.
        self.worker = None;
        if let Some(master) = &mut self.master {
            drain::drain(master, self.options.drain_timeout).await;
        }
        self.kill().await;
    }

    async fn load(&mut self, model: &Model, reason: LoadReason) -> Result<(), ApplyError> {
        let started = Instant::now();
        self.moment.header_room = header_room(model, model.hosts.values(), self.moment.header_room);
        let files = self.template.render(&self.options, self.moment, model)?;
        let written = self.folder.write(&files).map_err(ApplyError::Files);
        drop(files);
        let outcome = match written {
            Ok(()) => self.start_or_reload(model).await.map_err(ApplyError::Master),
            Err(error) => Err(error),
        };
        if let (Err(error), Ok(())) = (self.folder.seal(), &outcome) {
            warn!("cannot tidy HAProxy's files after loading them: {error}");
        }
        outcome?;
        let took_ms = started.elapsed().as_millis() as u64;
        info!(reason = %reason.label(), hosts = model.hosts.len(), backends = model.backends.len(), took_ms, "loaded HAProxy");
        Ok(())
    }

    async fn start_or_reload(&mut self, model: &Model) -> Result<(), MasterError> {
        let former = self.worker.as_ref().map(|worker| worker.pid);
        let (client, pid) = match self.reload(former).await {
            Ok(Some(worker)) => worker,
            Err(refused @ MasterError::Refused(_)) => return Err(refused),
            Ok(None) => self.start(former).await?,
            Err(error) => {
                warn!("{error}; starting HAProxy again");
                self.kill().await;
                self.start(None).await?
            }
        };
        self.worker = Some(Worker { client, pid, running: Running::loaded(model) });
        (self.load_needed, self.dropped_records) = (None, 0);
        Ok(())
    }

    /// `None` if that takes a new master.
    async fn reload(&mut self, former: Option<u64>) -> Result<Option<(Client, u64)>, MasterError> {
        let Some(master) = &mut self.master else { return Ok(None) };
        if !master.can_reload().await? {
            return Ok(None);
        }
        master.reload().await?;
        master.worker(former).await.map(Some)
    }

    /// If it fails, a master that was there goes on serving.
    async fn start(&mut self, former: Option<u64>) -> Result<(Client, u64), MasterError> {
        let (binary, records) = (&self.options.binary, self.records.try_clone()?.into());
        let mut master = match &mut self.master {
            Some(master) => master.spawn_successor(binary, records)?,
            None => Master::spawn(binary, self.folder.path(), records)?,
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

    /// What no runtime command can do.
    fn reason_to_load(&self, model: &Model, touched: &Touched) -> Option<LoadReason> {
        let running = &self.worker.as_ref()?.running.model;
        let listeners = |model: &Model| {
            Vec::from_iter(model.tcp.iter().map(|(port, it)| (*port, it.expect_proxy_header)))
        };
        let hosts = touched.hosts.iter().filter_map(|name| model.hosts.get(name));
        if touched.globals && running.settings != model.settings {
            Some(LoadReason::Settings)
        } else if touched.globals && listeners(running) != listeners(model) {
            Some(LoadReason::TcpPorts)
        } else {
            let room = self.moment.header_room;
            (header_room(model, hosts, room) > room).then_some(LoadReason::HeaderRoom)
        }
    }

    async fn distrust(&mut self, error: &RuntimeError) {
        warn!("HAProxy must be loaded again: {error}");
        self.load_needed = Some(match error {
            RuntimeError::Refused { .. } => LoadReason::CommandFailed,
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
