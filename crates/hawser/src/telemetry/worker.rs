//! The figures of HAProxy's current worker. Its counters start again at a reload.

use std::fs;

use hawser_haproxy::Info;

use super::exposition::Exposition;

#[derive(Clone, Default)]
pub struct Worker {
    pid: u64,
    pub connections: u64,
    most_connections: u64,
    pub requests: u64,
    threads: u64,
    pub resident_bytes: u64,
    pub cpu_seconds: f64,
}

impl Worker {
    pub fn new(info: &Info) -> Self {
        let [pid, connections, most_connections, requests, threads] =
            ["Pid", "CurrConns", "Maxconn", "CumReq", "Nbthread"].map(|name| info.number(name));
        Self { pid, connections, most_connections, requests, threads, ..Self::default() }
    }

    pub fn with_usage(self) -> Self {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.pid)).unwrap_or_default();
        // Fields as proc(5) numbers them. The second, the name, may hold spaces.
        let fields = Vec::from_iter(stat.rsplit(") ").next().unwrap_or_default().split(' '));
        let field = |number: usize| {
            fields.get(number - 3).and_then(|it| it.parse::<u64>().ok()).unwrap_or_default()
        };
        Self {
            resident_bytes: field(24) * rustix::param::page_size() as u64,
            cpu_seconds: (field(14) + field(15)) as f64
                / rustix::param::clock_ticks_per_second() as f64,
            ..self
        }
    }

    pub fn write(&self, out: &mut Exposition) {
        for (name, kind, help, value) in [
            (
                "hawser_haproxy_connections",
                "gauge",
                "Open client connections.",
                self.connections as f64,
            ),
            (
                "hawser_haproxy_max_connections",
                "gauge",
                "The most that it accepts.",
                self.most_connections as f64,
            ),
            (
                "hawser_haproxy_requests_total",
                "counter",
                "Requests of every kind.",
                self.requests as f64,
            ),
            ("hawser_haproxy_threads", "gauge", "Its threads.", self.threads as f64),
            (
                "hawser_haproxy_resident_memory_bytes",
                "gauge",
                "The worker's resident memory.",
                self.resident_bytes as f64,
            ),
            (
                "hawser_haproxy_cpu_seconds_total",
                "counter",
                "The worker's processor time.",
                self.cpu_seconds,
            ),
        ] {
            out.family(name, kind, help);
            out.sample(name, "", value);
        }
    }
}
