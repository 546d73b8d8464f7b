//! The thread that sends the queue's spans in batches.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use hawser_haproxy::Record;
use hawser_model::tracing::SpanExport;
use tokio::runtime;
use tokio::sync::Notify;
use tokio::time::timeout;
use tracing::{error, info, warn};

use super::collector::Collector;
use super::metrics::SpanMetrics;
use super::queue::Queue;
use super::span;

pub struct Exporter {
    shared: Arc<Shared>,
    ended: mpsc::Receiver<()>,
}

struct Shared {
    state: Mutex<State>,
    /// Says that the queue's lines may be due sooner than they were.
    changed: Notify,
    metrics: SpanMetrics,
}

#[derive(Default)]
struct State {
    queue: Queue,
    /// When the queue's oldest line arrived.
    waiting_since: Option<Instant>,
    /// As they were at the latest line.
    settings: SpanExport,
    is_finishing: bool,
}

impl Exporter {
    /// The thread has a runtime of its own, so spans and the sync loop never wait for each other.
    pub fn start(metrics: SpanMetrics) -> Self {
        let shared = Arc::new(Shared { state: Mutex::default(), changed: Notify::new(), metrics });
        let (done, ended) = mpsc::sync_channel(1);
        let for_thread = shared.clone();
        thread::spawn(move || match runtime::Builder::new_current_thread().enable_all().build() {
            Ok(runtime) => {
                runtime.block_on(for_thread.send_until_finished());
                let _ = done.send(());
            }
            Err(error) => error!("no spans are sent until Hawser is restarted: {error}"),
        });
        Self { shared, ended }
    }

    /// Takes the record of a sampled request. It never waits for the collector.
    pub fn add(&self, settings: &SpanExport, namespace: &str, line: &str) {
        let mut state = self.shared.lock();
        let has_new_settings = state.settings != *settings;
        if has_new_settings {
            state.settings = settings.clone();
        }
        state.waiting_since.get_or_insert_with(Instant::now);
        if !state.queue.push(namespace, line, settings.max_queued) {
            self.shared.metrics.queue_full.inc();
        }
        if has_new_settings || [1, settings.max_batch].contains(&state.queue.length()) {
            self.shared.changed.notify_one();
        }
    }

    /// Sends what still waits, for as long as the deadline allows.
    pub fn finish(self, deadline: Duration) {
        self.shared.lock().is_finishing = true;
        self.shared.changed.notify_one();
        let _ = self.ended.recv_timeout(deadline);
    }
}

impl State {
    /// How long the queue's lines may still wait. Returns `None` if there are none.
    fn due_in(&self) -> Option<Duration> {
        let waited = self.waiting_since?.elapsed();
        let is_due = self.is_finishing || self.queue.length() >= self.settings.max_batch;
        Some(if is_due { Duration::ZERO } else { self.settings.delay.saturating_sub(waited) })
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits until lines are due. Returns `None` once Hawser is stopping and none is left.
    async fn next_lines(&self) -> Option<(Vec<Box<str>>, SpanExport)> {
        loop {
            let pause = {
                let mut state = self.lock();
                match state.due_in() {
                    Some(Duration::ZERO) => {
                        state.waiting_since = None;
                        return Some((state.queue.take_all(), state.settings.clone()));
                    }
                    None if state.is_finishing => return None,
                    pause => pause.unwrap_or(Duration::MAX),
                }
            };
            let _ = timeout(pause, self.changed.notified()).await;
        }
    }

    async fn send_until_finished(&self) {
        let (mut collector, mut is_failing) = (Collector::default(), false);
        while let Some((lines, settings)) = self.next_lines().await {
            let outcome = self.send(&mut collector, &lines, &settings).await;
            let address = &settings.collector;
            match &outcome {
                Err(cause) if !is_failing => warn!(
                    collector = %address,
                    "spans are dropped until the collector takes them: {cause:#}; check otlp-collector-host and otlp-collector-port"
                ),
                Ok(()) if is_failing => {
                    info!(collector = %address, "the collector takes spans again")
                }
                _ => {}
            }
            is_failing = outcome.is_err();
        }
    }

    /// After a failure the other batches are dropped too, as each might wait out the deadline.
    async fn send(
        &self,
        collector: &mut Collector,
        lines: &[Box<str>],
        settings: &SpanExport,
    ) -> anyhow::Result<()> {
        let mut unsent = lines.len() as u64;
        for batch in lines.chunks(settings.max_batch.max(1)) {
            let records = batch.iter().filter_map(|line| Record::parse(line));
            let rejected = collector
                .export(&settings.collector, span::batch(records, settings))
                .await
                .inspect_err(|_| self.metrics.export_failed.inc_by(unsent))?;
            let sent = batch.len() as u64;
            self.metrics.rejected.inc_by(rejected.min(sent));
            self.metrics.exported.inc_by(sent.saturating_sub(rejected));
            unsent -= sent;
        }
        Ok(())
    }
}
