//! The controller's metrics. Dashboards depend on these names, so they never change.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use hawser_agent::{OcspMetrics, UdpMetrics};
use hawser_haproxy::{Applied, ApplyError, LoadReason, ProxyError, WorkerStats};
use hawser_k8s::WatchAges;
use hawser_model::{BackendId, Model};
use hawser_translate::Reason;
use prometheus::core::Collector;
#[cfg(target_os = "linux")]
use prometheus::process_collector::ProcessCollector;
use prometheus::{
    Histogram, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec, Opts,
    Registry, TextEncoder,
};

use super::exposition::Exposition;
use super::ingress_nginx;
use super::scrape::Scrape;
use super::served::Served;
use super::spans::SpanMetrics;
use super::worker::Worker;

pub struct Metrics {
    pub served: Served,
    pub change_time: Histogram,
    pub udp: UdpMetrics,
    pub(super) spans: SpanMetrics,
    pub ocsp: OcspMetrics,
    worker: Mutex<Worker>,
    /// Set when ingress-nginx's names are exported too.
    ingress_nginx: Option<ingress_nginx::Exporter>,
    /// Whether the last load succeeded, and when one last did.
    last_load: Mutex<Option<(bool, SystemTime)>>,
    registry: Registry,
    syncs: IntCounter,
    apply_time: HistogramVec,
    reloads: IntCounterVec,
    reload_failures: IntCounter,
    problems: IntGaugeVec,
    objects: IntGaugeVec,
    draining: IntGauge,
    ejected: IntGauge,
    ejected_pods: Mutex<BTreeSet<(BackendId, SocketAddr)>>,
    pub watch_ages: WatchAges,
    proxy_errors: IntCounterVec,
    pub dropped_records: IntCounter,
    pub failed_handshakes: IntCounter,
    connection_limit_reached: IntCounter,
    pub leader: IntGauge,
    status_writes: IntCounterVec,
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
    pub fn new(ingress_nginx: Option<ingress_nginx::Config>) -> prometheus::Result<Self> {
        let builder = Builder(Registry::new());
        #[cfg(target_os = "linux")]
        builder.0.register(Box::new(ProcessCollector::for_self()))?;
        let build = builder.gauges("hawser_build_info", "Always 1.", "version")?;
        build.with_label_values(&[env!("CARGO_PKG_VERSION")]).set(1);
        // From 0.25 ms, for one runtime command, to 16 s, for a very large load.
        let buckets = prometheus::exponential_buckets(0.00025, 4.0, 9)?;
        let apply_time = HistogramOpts::new(
            "hawser_apply_duration_seconds",
            "Time to translate and apply a batch of changes.",
        )
        .buckets(buckets.clone());
        let change_time = HistogramOpts::new(
            "hawser_change_duration_seconds",
            "Time from hearing of a change to serving it.",
        )
        .buckets(buckets.clone());
        let metrics = Self {
            served: Served::new(ingress_nginx.is_some()),
            change_time: builder.add(Histogram::with_opts(change_time))?,
            udp: UdpMetrics::register(&builder.0)?,
            spans: SpanMetrics::register(&builder.0)?,
            ocsp: OcspMetrics::register(&builder.0)?,
            worker: Mutex::default(),
            ingress_nginx: ingress_nginx.map(ingress_nginx::Exporter::new),
            last_load: Mutex::default(),
            syncs: builder.add(IntCounter::new(
                "hawser_syncs_total",
                "Batches of changes applied to HAProxy.",
            ))?,
            apply_time: builder.add(HistogramVec::new(apply_time, &["method"]))?,
            reloads: builder.counters(
                "hawser_reloads_total",
                "Times that HAProxy loaded a configuration.",
                "reason",
                LoadReason::ALL.iter().map(|reason| reason.label()),
            )?,
            reload_failures: builder
                .add(IntCounter::new("hawser_reload_failures_total", "Loads that failed."))?,
            problems: builder.gauges("hawser_problems", "Problems that stand now.", "reason")?,
            objects: builder.gauges("hawser_model_objects", "What the proxy serves.", "kind")?,
            draining: builder.add(IntGauge::new(
                "hawser_draining_objects",
                "Removed servers, backends and policies that HAProxy still holds.",
            ))?,
            ejected: builder.add(IntGauge::new(
                "hawser_ejected_endpoints",
                "Ready endpoints that are left out because they accept no connection.",
            ))?,
            ejected_pods: Mutex::default(),
            watch_ages: WatchAges::default(),
            proxy_errors: builder.counters(
                "hawser_proxy_errors_total",
                "Requests that the proxy itself failed.",
                "reason",
                ProxyError::ALL.iter().map(|error| error.label()),
            )?,
            dropped_records: builder.add(IntCounter::new(
                "hawser_dropped_records_total",
                "Request records lost to overload.",
            ))?,
            failed_handshakes: builder.add(IntCounter::new(
                "hawser_tls_handshake_failures_total",
                "TLS handshakes with clients that failed or timed out.",
            ))?,
            connection_limit_reached: builder.add(IntCounter::new(
                "hawser_haproxy_connection_limit_reached_total",
                "Times that HAProxy came to hold as many connections as it may.",
            ))?,
            leader: builder.add(IntGauge::new(
                "hawser_leader",
                "1 while this replica writes Ingress status.",
            ))?,
            status_writes: builder.counters(
                "hawser_status_writes_total",
                "Writes to the status of Ingresses and of Gateway API's objects.",
                "result",
                ["written", "conflict", "gone", "failed"],
            )?,
            registry: builder.0,
        };
        Reason::ALL.into_iter().for_each(|reason| drop(metrics.problems(reason)));
        Ok(metrics)
    }

    pub fn problems(&self, reason: Reason) -> IntGauge {
        self.problems.with_label_values(&[reason.to_string()])
    }

    pub fn note_sync(&self, outcome: &Result<Applied, ApplyError>, took: Duration, model: &Model) {
        let mut last_load = self.last_load.lock().unwrap_or_else(PoisonError::into_inner);
        match outcome {
            Ok(Applied::Loaded(_)) => *last_load = Some((true, SystemTime::now())),
            Err(_) => *last_load = last_load.map(|(_, loaded)| (false, loaded)),
            Ok(_) => {}
        }
        let method = match outcome {
            Ok(Applied::Updated | Applied::PartlyUpdated) => "update",
            Ok(Applied::Loaded(reason)) => {
                self.reloads.with_label_values(&[reason.label()]).inc();
                "load"
            }
            Ok(_) => return,
            Err(_) => return self.reload_failures.inc(),
        };
        // A batch that is applied in slices counts once, at its last.
        self.syncs.inc_by(u64::from(!matches!(outcome, Ok(Applied::PartlyUpdated))));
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
        self.connection_limit_reached.inc_by(stats.became_full.into());
        self.draining.set(stats.leftovers as i64);
        self.ejected.set(stats.ejected as i64);
        *self.ejected_pods.lock().unwrap_or_else(PoisonError::into_inner) = stats.ejected_pods;
        *self.worker.lock().unwrap_or_else(PoisonError::into_inner) = Worker::new(&stats.info);
    }

    pub fn note_proxy_error(&self, error: ProxyError) {
        self.proxy_errors.with_label_values(&[error.label()]).inc();
    }

    pub fn note_status_write(&self, result: &str) {
        self.status_writes.with_label_values(&[result]).inc();
    }

    /// All metrics, in Prometheus's text format.
    pub fn text(&self) -> prometheus::Result<String> {
        let mut families = self.registry.gather();
        families.extend(self.scrape()?.families());
        let mut out = Exposition(TextEncoder::new().encode_to_string(&families)?);
        let table = self.served.table();
        table.write(&mut out);
        if let Some(exporter) = &self.ingress_nginx {
            exporter.write(&mut out, &table);
        }
        Ok(out.0)
    }

    fn scrape(&self) -> prometheus::Result<Scrape> {
        let scrape = Scrape::default();
        for ((resource, namespace), age) in self.watch_ages.stalest() {
            let options = Opts::new(
                "hawser_watch_age_seconds",
                "Time since a watch last heard from the API server.",
            )
            .const_label("resource", resource)
            .const_label("watched_namespace", namespace);
            scrape.gauge(options, age.as_secs_f64())?;
        }
        let ejected = self.ejected_pods.lock().unwrap_or_else(PoisonError::into_inner).clone();
        for (backend, address) in ejected {
            let options =
                Opts::new("hawser_endpoint_ejected", "1 for an endpoint that is left out.")
                    .const_label("namespace", backend.service.namespace.as_str())
                    .const_label("service", backend.service.name.as_str())
                    .const_label("port", backend.port.as_str())
                    .const_label("address", address.to_string());
            scrape.gauge(options, 1.0)?;
        }
        let last_load = *self.last_load.lock().unwrap_or_else(PoisonError::into_inner);
        let succeeded = last_load.is_some_and(|(succeeded, _)| succeeded);
        let options =
            Opts::new("hawser_last_reload_successful", "0 while HAProxy cannot be loaded.");
        scrape.gauge(options, succeeded.into())?;
        let worker = self.worker.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let worker = worker.with_usage();
        worker.export(&scrape)?;
        if let Some(exporter) = &self.ingress_nginx {
            let loads_for =
                |reason: &LoadReason| self.reloads.with_label_values(&[reason.label()]).get();
            let controller = ingress_nginx::Controller {
                loads: LoadReason::ALL.iter().map(loads_for).sum(),
                failures: self.reload_failures.get(),
                last_load,
                is_leader: self.leader.get() > 0,
            };
            exporter.export(&scrape, &controller, &worker)?;
        }
        Ok(scrape)
    }
}
