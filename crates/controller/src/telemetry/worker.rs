//! The figures of HAProxy's current worker. Its counters start again at a reload.

use hawser_haproxy::{Info, Usage};
use prometheus::Opts;

use super::scrape::Scrape;

#[derive(Clone, Default)]
pub struct Worker {
    pid: u64,
    pub connections: u64,
    max_connections: u64,
    pub requests: u64,
    threads: u64,
    pub resident_bytes: u64,
    pub cpu_seconds: f64,
}

impl Worker {
    /// Takes the figures from HAProxy's answer to `show info`.
    pub fn new(info: &Info) -> Self {
        Self {
            pid: info.number("Pid"),
            connections: info.number("CurrConns"),
            max_connections: info.number("Maxconn"),
            requests: info.number("CumReq"),
            threads: info.number("Nbthread"),
            ..Self::default()
        }
    }

    /// Adds the worker's present memory and processor time. They stay zero if it has ended.
    pub fn with_usage(self) -> Self {
        let Some(usage) = Usage::of(self.pid) else { return self };
        Self { resident_bytes: usage.resident_bytes, cpu_seconds: usage.cpu_seconds(), ..self }
    }

    pub fn export(&self, scrape: &Scrape) -> prometheus::Result<()> {
        let gauge = |name, help, value: u64| scrape.gauge(Opts::new(name, help), value as f64);
        let counter = |name, help, total| scrape.counter(Opts::new(name, help), total);
        gauge("hawser_haproxy_connections", "Open client connections.", self.connections)?;
        gauge("hawser_haproxy_max_connections", "The most that it accepts.", self.max_connections)?;
        gauge("hawser_haproxy_threads", "Its threads.", self.threads)?;
        gauge(
            "hawser_haproxy_resident_memory_bytes",
            "The worker's resident memory.",
            self.resident_bytes,
        )?;
        counter("hawser_haproxy_requests_total", "Requests of every kind.", self.requests as f64)?;
        counter(
            "hawser_haproxy_cpu_seconds_total",
            "The worker's processor time.",
            self.cpu_seconds,
        )
    }
}
