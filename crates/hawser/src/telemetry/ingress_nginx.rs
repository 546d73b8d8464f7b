//! ingress-nginx's metric names and labels, which existing dashboards and Flagger query.

use std::time::SystemTime;

use hawser_haproxy::Record;

use super::exposition::{BYTES, Exposition, Histogram, MILLISECONDS, Scale, labels};
use super::served::Table;
use super::worker::Worker;
use crate::api;
use crate::flags::Flags;

const PREFIX: &str = "nginx_ingress_controller_";
/// A client could otherwise invent series.
const METHODS: [&str; 9] =
    ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "CONNECT", "PROPFIND"];
const HISTOGRAMS: [(&str, &Scale); 7] = [
    ("request_duration_seconds", &MILLISECONDS),
    ("response_duration_seconds", &MILLISECONDS),
    ("header_duration_seconds", &MILLISECONDS),
    ("connect_duration_seconds", &MILLISECONDS),
    ("request_size", &BYTES),
    ("response_size", &BYTES),
    ("bytes_sent", &BYTES),
];

/// One route's requests of one kind.
pub struct Requests {
    method: &'static str,
    status: u16,
    canary: String,
    histograms: [Histogram; 7],
}

impl Requests {
    pub fn note(all: &mut Vec<Self>, record: &Record) {
        let method =
            METHODS.into_iter().find(|it| *it == record.method).unwrap_or("invalid_method");
        let canary = record
            .canary
            .map(|(service, port)| format!("{}-{service}-{port}", record.route.namespace))
            .unwrap_or_default();
        let status = record.status.unwrap_or(499);
        let at = all
            .iter()
            .position(|it| (it.method, it.status, &it.canary) == (method, status, &canary))
            .unwrap_or_else(|| {
                all.push(Self { method, status, canary, histograms: Default::default() });
                all.len() - 1
            });
        let (received, sent) = (Some(record.bytes_received), Some(record.bytes_sent));
        let values = [
            Some(record.total_ms),
            record.backend_ms(),
            record.header_ms,
            record.connect_ms,
            received,
            sent,
            sent,
        ];
        for ((histogram, (_, scale)), value) in all
            .get_mut(at)
            .into_iter()
            .flat_map(|it| &mut it.histograms)
            .zip(HISTOGRAMS)
            .zip(values)
        {
            value.into_iter().for_each(|value| histogram.observe(scale, value));
        }
    }
}

/// The labels that nearly every series carries.
pub struct Identity {
    labels: String,
    class: String,
    lease: String,
}

pub struct Controller {
    pub loads: u64,
    pub failures: u64,
    /// Whether the last load succeeded, and when one last did.
    pub last_load: Option<(bool, SystemTime)>,
    pub is_leader: bool,
}

impl Identity {
    pub fn new(flags: &Flags) -> Self {
        let (namespace, class) = (
            std::env::var("POD_NAMESPACE").unwrap_or_default(),
            flags.cluster.class_rules().controller,
        );
        Self {
            labels: labels([
                ("controller_class", class.as_str()),
                ("controller_namespace", &namespace),
                ("controller_pod", &api::instance_name()),
            ]),
            class,
            lease: flags.lease_name(),
        }
    }

    pub fn write(
        &self,
        out: &mut Exposition,
        controller: &Controller,
        worker: &Worker,
        table: &Table,
    ) {
        let (succeeded, loaded) = controller.last_load.unwrap_or((false, SystemTime::UNIX_EPOCH));
        let loaded =
            loaded.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs() as f64;
        let with = |name, value: &str| format!(",{}", labels([(name, value)]));
        for (name, kind, more, value) in [
            ("build_info", "gauge", with("release", env!("CARGO_PKG_VERSION")), 1.0),
            // Dashboards read only its labels, and that it changes.
            ("config_hash", "gauge", String::new(), loaded),
            ("config_last_reload_successful", "gauge", String::new(), f64::from(succeeded)),
            ("config_last_reload_successful_timestamp_seconds", "gauge", String::new(), loaded),
            ("success", "counter", String::new(), controller.loads as f64),
            ("errors", "counter", String::new(), controller.failures as f64),
            (
                "leader_election_status",
                "gauge",
                with("name", &self.lease),
                f64::from(controller.is_leader),
            ),
            (
                "nginx_process_connections",
                "gauge",
                with("state", "active"),
                worker.connections as f64,
            ),
            ("nginx_process_requests_total", "counter", String::new(), worker.requests as f64),
            (
                "nginx_process_resident_memory_bytes",
                "gauge",
                String::new(),
                worker.resident_bytes as f64,
            ),
            ("nginx_process_cpu_seconds_total", "counter", String::new(), worker.cpu_seconds),
        ] {
            let name = family(out, name, kind);
            out.sample(&name, &format!("{}{more}", self.labels), value);
        }
        let name = family(out, "ssl_expire_time_seconds", "gauge");
        for (host, secret, expires) in table.certificates() {
            let (namespace, secret) = (secret.namespace.as_str(), secret.name.as_str());
            let identifier = format!("{namespace}-{secret}");
            let of = [
                ("class", self.class.as_str()),
                ("host", host),
                ("identifier", &identifier),
                ("namespace", namespace),
                ("secret_name", secret),
            ];
            out.sample(&name, &labels(of), expires);
        }
        let name = family(out, "orphan_ingress", "gauge");
        for (ingress, is_orphan) in table.orphans() {
            let of = [
                ("namespace", ingress.namespace.as_str()),
                ("ingress", ingress.name.as_str()),
                ("type", "no-endpoint"),
            ];
            out.sample(&name, &format!("{},{}", self.labels, labels(of)), u8::from(is_orphan));
        }
        self.write_requests(out, table);
    }

    fn write_requests(&self, out: &mut Exposition, table: &Table) {
        let all = table.routes().flat_map(|(route, series)| {
            series.ingress_nginx.iter().map(move |requests| (route, requests))
        });
        let all = Vec::from_iter(all.map(|(route, requests)| {
            let status = requests.status.to_string();
            let of = [
                ("namespace", route.namespace),
                ("ingress", route.name),
                ("service", route.service),
                ("host", route.host),
                ("path", route.path),
                ("method", requests.method),
                ("status", &status),
                ("canary", &requests.canary),
            ];
            (format!("{},{}", self.labels, labels(of)), &requests.histograms)
        }));
        let name = family(out, "requests", "counter");
        all.iter().for_each(|(of, [total, ..])| out.sample(&name, of, total.count()));
        for (at, (name, scale)) in HISTOGRAMS.into_iter().enumerate() {
            let name = family(out, name, "histogram");
            for (of, histogram) in
                all.iter().filter_map(|(of, histograms)| Some((of, histograms.get(at)?)))
            {
                out.histogram(&name, of, scale, histogram);
            }
        }
    }
}

fn family(out: &mut Exposition, name: &str, kind: &str) -> String {
    let name = format!("{PREFIX}{name}");
    out.family(&name, kind, "As in ingress-nginx.");
    name
}
