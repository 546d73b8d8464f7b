//! ingress-nginx's metric names and labels, which existing dashboards and Flagger query.

use std::time::SystemTime;

use hawser_k8s::instance_name;
use prometheus::Opts;

use super::exposition::{Exposition, labels};
use super::ingress_nginx_requests::HISTOGRAMS;
use super::scrape::Scrape;
use super::served::Table;
use super::worker::Worker;

const PREFIX: &str = "nginx_ingress_controller_";
const HELP: &str = "As in ingress-nginx.";

pub struct Config {
    pub controller_class: String,
    pub lease_name: String,
}

pub(super) struct Exporter {
    config: Config,
    /// The labels that nearly every series carries.
    identity: [(&'static str, String); 3],
}

pub(super) struct Controller {
    pub loads: u64,
    pub failures: u64,
    /// Whether the last load succeeded, and when one last did.
    pub last_load: Option<(bool, SystemTime)>,
    pub is_leader: bool,
}

impl Exporter {
    pub fn new(config: Config) -> Self {
        let identity = [
            ("controller_class", config.controller_class.clone()),
            ("controller_namespace", std::env::var("POD_NAMESPACE").unwrap_or_default()),
            ("controller_pod", instance_name()),
        ];
        Self { config, identity }
    }

    /// Exports the families that have one series each.
    pub fn export(
        &self,
        scrape: &Scrape,
        controller: &Controller,
        worker: &Worker,
    ) -> prometheus::Result<()> {
        let named = |name: &str| {
            let identity =
                self.identity.iter().map(|(label, value)| (label.to_string(), value.clone()));
            Opts::new(format!("{PREFIX}{name}"), HELP).const_labels(identity.collect())
        };
        let (succeeded, loaded) = controller.last_load.unwrap_or((false, SystemTime::UNIX_EPOCH));
        let loaded =
            loaded.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs() as f64;
        scrape.gauge(named("build_info").const_label("release", env!("CARGO_PKG_VERSION")), 1.0)?;
        // Dashboards read only this one's labels and whether it changes, so a time serves as the hash.
        scrape.gauge(named("config_hash"), loaded)?;
        scrape.gauge(named("config_last_reload_successful"), succeeded.into())?;
        scrape.gauge(named("config_last_reload_successful_timestamp_seconds"), loaded)?;
        scrape.counter(named("success"), controller.loads as f64)?;
        scrape.counter(named("errors"), controller.failures as f64)?;
        let election = named("leader_election_status").const_label("name", &self.config.lease_name);
        scrape.gauge(election, controller.is_leader.into())?;
        let connections = named("nginx_process_connections").const_label("state", "active");
        scrape.gauge(connections, worker.connections as f64)?;
        scrape.counter(named("nginx_process_requests_total"), worker.requests as f64)?;
        scrape.gauge(named("nginx_process_resident_memory_bytes"), worker.resident_bytes as f64)?;
        scrape.counter(named("nginx_process_cpu_seconds_total"), worker.cpu_seconds)
    }

    /// Writes the families whose series come and go with routes.
    pub fn write(&self, out: &mut Exposition, table: &Table) {
        let identity = labels(self.identity.iter().map(|(label, value)| (*label, value.as_str())));
        let name = family(out, "ssl_expire_time_seconds", "gauge");
        for (host, secret, expires) in table.certificates() {
            let (namespace, secret) = (secret.namespace.as_str(), secret.name.as_str());
            let identifier = format!("{namespace}-{secret}");
            let series = [
                ("class", self.config.controller_class.as_str()),
                ("host", host),
                ("identifier", &identifier),
                ("namespace", namespace),
                ("secret_name", secret),
            ];
            out.sample(&name, &labels(series), expires);
        }
        let name = family(out, "orphan_ingress", "gauge");
        for (ingress, is_orphan) in table.orphans() {
            let series = [
                ("namespace", ingress.namespace.as_str()),
                ("ingress", ingress.name.as_str()),
                ("type", "no-endpoint"),
            ];
            out.sample(&name, &format!("{identity},{}", labels(series)), u8::from(is_orphan));
        }
        Self::write_requests(out, &identity, table);
    }

    fn write_requests(out: &mut Exposition, identity: &str, table: &Table) {
        let all = table
            .ingress_nginx_requests()
            .flat_map(|(route, all)| all.iter().map(move |requests| (route, requests)));
        let all = Vec::from_iter(all.map(|(route, requests)| {
            let status = requests.status.to_string();
            let series = [
                ("namespace", route.namespace),
                ("ingress", route.name),
                ("service", route.service),
                ("host", route.host),
                ("path", route.path),
                ("method", requests.method),
                ("status", &status),
                ("canary", &requests.canary),
            ];
            (format!("{identity},{}", labels(series)), &requests.histograms)
        }));
        // Every request has a duration, so that histogram counts them all.
        let name = family(out, "requests", "counter");
        all.iter().for_each(|(series, [duration, ..])| out.sample(&name, series, duration.count()));
        for (at, (name, scale)) in HISTOGRAMS.into_iter().enumerate() {
            let name = family(out, name, "histogram");
            for (series, histogram) in
                all.iter().filter_map(|(series, histograms)| Some((series, histograms.get(at)?)))
            {
                out.histogram(&name, series, scale, histogram);
            }
        }
    }
}

fn family(out: &mut Exposition, name: &str, kind: &str) -> String {
    let name = format!("{PREFIX}{name}");
    out.family(&name, kind, HELP);
    name
}
