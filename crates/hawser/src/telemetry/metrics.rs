//! The controller's metrics. Dashboards depend on these names, so they never change.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use hawser_haproxy::{Applied, ApplyError, LoadReason, ProxyError, WorkerStats};
use hawser_model::Model;
use hawser_translate::Reason;
use prometheus::core::Collector;
use prometheus::process_collector::ProcessCollector;
use prometheus::{
    GaugeVec, Histogram, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, IntGauge,
    IntGaugeVec, Opts, Registry, TextEncoder,
};

use super::exposition::Exposition;
use super::ingress_nginx::{self, Identity};
use super::served::Served;
use super::worker::Worker;
use crate::flags::Flags;

pub struct Metrics {
    pub served: Served,
    pub change_time: Histogram,
    worker: Mutex<Worker>,
    /// Set when ingress-nginx's names are exported too.
    identity: Option<Identity>,
    last_load: Mutex<Option<(bool, SystemTime)>>,
    registry: Registry,
    syncs: IntCounter,
    apply_time: HistogramVec,
    reloads: IntCounterVec,
    reload_failures: IntCounter,
    problems: IntGaugeVec,
    objects: IntGaugeVec,
    draining: IntGauge,
    watch_age: GaugeVec,
    watches: Mutex<Vec<([String; 2], WatchClock)>>,
    proxy_errors: IntCounterVec,
    pub dropped_records: IntCounter,
    pub leader: IntGauge,
    status_writes: IntCounterVec,
}

/// When a watch last heard from the API server.
#[derive(Clone)]
pub struct WatchClock(Arc<Mutex<Instant>>);

impl WatchClock {
    pub fn reset(&self) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
    }

    fn age(&self) -> Duration {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).elapsed()
    }
}

struct Builder(Registry);

impl Builder {
    fn add<C: Collector + Clone + 'static>(
        &self,
        collector: prometheus::Result<C>,
    ) -> prometheus::Result<C> {
        let collector = collector?;
        self.0.register(Box::new(collector.clone()))?;
        Ok(collector)
    }

    /// A series is invisible until first used, so the known ones are made now.
    fn counters<'a>(
        &self,
        name: &str,
        help: &str,
        label: &str,
        values: impl IntoIterator<Item = &'a str>,
    ) -> prometheus::Result<IntCounterVec> {
        let counters = self.add(IntCounterVec::new(Opts::new(name, help), &[label]))?;
        values.into_iter().for_each(|value| drop(counters.with_label_values(&[value])));
        Ok(counters)
    }

    fn gauges(&self, name: &str, help: &str, label: &str) -> prometheus::Result<IntGaugeVec> {
        self.add(IntGaugeVec::new(Opts::new(name, help), &[label]))
    }
}

impl Metrics {
    pub fn new(flags: &Flags) -> prometheus::Result<Self> {
        let new = Builder(Registry::new());
        new.0.register(Box::new(ProcessCollector::for_self()))?;
        let build = new.gauges("hawser_build_info", "Always 1.", "version")?;
        build.with_label_values(&[env!("CARGO_PKG_VERSION")]).set(1);
        let apply_time = HistogramOpts::new(
            "hawser_apply_duration_seconds",
            "Time to translate and apply a batch of changes.",
        )
        .buckets(prometheus::exponential_buckets(0.00025, 4.0, 9)?);
        let watch_age = Opts::new(
            "hawser_watch_age_seconds",
            "Time since a watch last heard from the API server.",
        );
        let change_time = HistogramOpts::new(
            "hawser_change_duration_seconds",
            "Time from hearing of a change to serving it.",
        )
        .buckets(prometheus::exponential_buckets(0.00025, 4.0, 9)?);
        let metrics = Self {
            served: Served::new(flags.log.ingress_nginx_metrics),
            change_time: new.add(Histogram::with_opts(change_time))?,
            worker: Mutex::default(),
            identity: flags.log.ingress_nginx_metrics.then(|| Identity::new(flags)),
            last_load: Mutex::default(),
            syncs: new.add(IntCounter::new(
                "hawser_syncs_total",
                "Batches of changes applied to HAProxy.",
            ))?,
            apply_time: new.add(HistogramVec::new(apply_time, &["method"]))?,
            reloads: new.counters(
                "hawser_reloads_total",
                "Times that HAProxy loaded a configuration.",
                "reason",
                LoadReason::ALL.iter().map(|reason| reason.label()),
            )?,
            reload_failures: new
                .add(IntCounter::new("hawser_reload_failures_total", "Loads that failed."))?,
            problems: new.gauges("hawser_problems", "Problems that stand now.", "reason")?,
            objects: new.gauges("hawser_model_objects", "What the proxy serves.", "kind")?,
            draining: new.add(IntGauge::new(
                "hawser_draining_objects",
                "Removed servers, backends and policies that HAProxy still holds.",
            ))?,
            watch_age: new.add(GaugeVec::new(watch_age, &["resource", "watched_namespace"]))?,
            watches: Mutex::default(),
            proxy_errors: new.counters(
                "hawser_proxy_errors_total",
                "Requests that the proxy itself failed.",
                "reason",
                ProxyError::ALL.iter().map(|error| error.label()),
            )?,
            dropped_records: new.add(IntCounter::new(
                "hawser_dropped_records_total",
                "Request records lost to overload.",
            ))?,
            leader: new.add(IntGauge::new(
                "hawser_leader",
                "1 while this replica writes Ingress status.",
            ))?,
            status_writes: new.counters(
                "hawser_status_writes_total",
                "Writes to the status of Ingresses.",
                "result",
                ["written", "conflict", "gone", "failed"],
            )?,
            registry: new.0,
        };
        Reason::ALL.into_iter().for_each(|reason| drop(metrics.problems(reason)));
        Ok(metrics)
    }

    pub fn problems(&self, reason: Reason) -> IntGauge {
        self.problems.with_label_values(&[reason.to_string()])
    }

    pub fn watch_clock(&self, resource: &str, namespace: Option<&str>) -> WatchClock {
        let clock = WatchClock(Arc::new(Mutex::new(Instant::now())));
        let labels = [resource.to_owned(), namespace.unwrap_or_default().to_owned()];
        let mut watches = self.watches.lock().unwrap_or_else(PoisonError::into_inner);
        watches.retain(|(_, clock)| Arc::strong_count(&clock.0) > 1);
        watches.push((labels, clock.clone()));
        clock
    }

    pub fn note_sync(&self, outcome: &Result<Applied, ApplyError>, took: Duration, model: &Model) {
        let mut last_load = self.last_load.lock().unwrap_or_else(PoisonError::into_inner);
        match outcome {
            Ok(Applied::Loaded(_)) => *last_load = Some((true, SystemTime::now())),
            Err(_) => last_load.iter_mut().for_each(|(succeeded, _)| *succeeded = false),
            Ok(_) => {}
        }
        let method = match outcome {
            Ok(Applied::Updated) => "update",
            Ok(Applied::Loaded(reason)) => {
                self.reloads.with_label_values(&[reason.label()]).inc();
                "load"
            }
            Ok(_) => return,
            Err(_) => return self.reload_failures.inc(),
        };
        self.syncs.inc();
        self.apply_time.with_label_values(&[method]).observe(took.as_secs_f64());
        let counts = [
            ("host", model.hosts.len()),
            ("backend", model.backends.len()),
            ("certificate", model.certificates.len()),
        ];
        for (kind, count) in counts {
            self.objects.with_label_values(&[kind]).set(count as i64);
        }
    }

    pub fn note_worker(&self, stats: WorkerStats) {
        self.dropped_records.inc_by(stats.dropped_records);
        self.draining.set(stats.leftovers as i64);
        *self.worker.lock().unwrap_or_else(PoisonError::into_inner) = Worker::new(&stats.info);
    }

    pub fn note_proxy_error(&self, error: ProxyError) {
        self.proxy_errors.with_label_values(&[error.label()]).inc();
    }

    pub fn note_status_write(&self, result: &str) {
        self.status_writes.with_label_values(&[result]).inc();
    }

    pub fn text(&self) -> String {
        let mut watches = self.watches.lock().unwrap_or_else(PoisonError::into_inner);
        // A watch that has ended holds its clock no longer.
        watches.retain(|(_, clock)| Arc::strong_count(&clock.0) > 1);
        self.watch_age.reset();
        let mut ages =
            Vec::from_iter(watches.iter().map(|(labels, clock)| (clock.age(), labels.clone())));
        // Where watches share their labels, the stalest is set last.
        ages.sort();
        for (age, labels) in ages {
            self.watch_age.with_label_values(&labels).set(age.as_secs_f64());
        }
        let mut out = Exposition(
            TextEncoder::new().encode_to_string(&self.registry.gather()).unwrap_or_default(),
        );
        drop(watches);
        let worker =
            self.worker.lock().unwrap_or_else(PoisonError::into_inner).clone().with_usage();
        let last_load = *self.last_load.lock().unwrap_or_else(PoisonError::into_inner);
        out.family("hawser_last_reload_successful", "gauge", "0 while HAProxy cannot be loaded.");
        out.sample(
            "hawser_last_reload_successful",
            "",
            u8::from(last_load.is_some_and(|(succeeded, _)| succeeded)),
        );
        worker.write(&mut out);
        let table = self.served.table();
        table.write(&mut out);
        if let Some(identity) = &self.identity {
            let loads = LoadReason::ALL
                .iter()
                .map(|reason| self.reloads.with_label_values(&[reason.label()]).get())
                .sum();
            let controller = ingress_nginx::Controller {
                loads,
                failures: self.reload_failures.get(),
                last_load,
                is_leader: self.leader.get() > 0,
            };
            identity.write(&mut out, &controller, &worker, &table);
        }
        out.0
    }
}
