//! Counts a route's requests in the histograms that ingress-nginx has.

use hawser_haproxy::Record;

use super::access_log::CLIENT_CLOSED_REQUEST;
use super::exposition::{BYTES, Histogram, MILLISECONDS, Scale};

/// Any other method counts as `invalid_method`, since a client could otherwise invent series.
const METHODS: [&str; 9] =
    ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "CONNECT", "PROPFIND"];
pub const HISTOGRAMS: [(&str, &Scale); 7] = [
    ("request_duration_seconds", &MILLISECONDS),
    ("response_duration_seconds", &MILLISECONDS),
    ("header_duration_seconds", &MILLISECONDS),
    ("connect_duration_seconds", &MILLISECONDS),
    ("request_size", &BYTES),
    ("response_size", &BYTES),
    ("bytes_sent", &BYTES),
];

/// Those requests of a route that share their method, status and canary.
pub struct Requests {
    pub method: &'static str,
    pub status: u16,
    pub canary: String,
    /// In the order of [`HISTOGRAMS`].
    pub histograms: [Histogram; HISTOGRAMS.len()],
}

impl Requests {
    pub fn note(all: &mut Vec<Self>, record: &Record) {
        let method =
            METHODS.into_iter().find(|known| *known == record.method).unwrap_or("invalid_method");
        let status = record.status.unwrap_or(CLIENT_CLOSED_REQUEST);
        let canary = match record.canary {
            Some((service, port)) => format!("{}-{service}-{port}", record.route.namespace),
            None => String::new(),
        };
        let is_same = |other: &&mut Self| {
            other.method == method && other.status == status && other.canary == canary
        };
        if let Some(requests) = all.iter_mut().find(is_same) {
            requests.observe(record);
        } else {
            let mut requests = Self { method, status, canary, histograms: Default::default() };
            requests.observe(record);
            all.push(requests);
        }
    }

    fn observe(&mut self, record: &Record) {
        // In the order of `HISTOGRAMS`.
        let values = [
            Some(record.total_ms),
            record.backend_ms(),
            record.header_ms,
            record.connect_ms,
            Some(record.bytes_received),
            Some(record.bytes_sent),
            Some(record.bytes_sent),
        ];
        for ((histogram, (_, scale)), value) in
            self.histograms.iter_mut().zip(HISTOGRAMS).zip(values)
        {
            if let Some(value) = value {
                histogram.observe(scale, value);
            }
        }
    }
}
