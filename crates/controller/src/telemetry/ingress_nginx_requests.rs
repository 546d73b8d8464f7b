//! Counts a route's requests in the histograms that ingress-nginx has.

use hawser_haproxy::Record;

use super::access_log::CLIENT_CLOSED_REQUEST;
use super::exposition::{BYTES, Histogram, MILLISECONDS, Scale};
use super::series_limit::{MAX_PER_ROUTE, Status};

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

/// A counter, and for each histogram its twelve buckets, its sum and its count.
pub const SERIES: usize = 1 + HISTOGRAMS.len() * 14;

/// Those requests of a route that share their method, status and canary.
pub struct Requests {
    pub method: &'static str,
    pub(super) status: Status,
    pub canary: String,
    /// In the order of [`HISTOGRAMS`].
    pub histograms: [Histogram; HISTOGRAMS.len()],
}

impl Requests {
    /// Counts a request among its route's. Returns false if that needs new series and `may_add`
    /// refuses them.
    pub fn note(all: &mut Vec<Self>, record: &Record, may_add: impl FnOnce() -> bool) -> bool {
        let method =
            METHODS.into_iter().find(|known| *known == record.method).unwrap_or("invalid_method");
        let status = Status::Exact(record.status.unwrap_or(CLIENT_CLOSED_REQUEST));
        let canary = match record.canary {
            Some((service, port)) => format!("{}-{service}-{port}", record.route.namespace),
            None => String::new(),
        };
        if all.len() < MAX_PER_ROUTE || all.iter().any(|other| other.is(method, status, &canary)) {
            Self::note_as(all, (method, status, canary), record, may_add)
        } else {
            Self::note_by_class(all, record, may_add)
        }
    }

    /// Counts a request without its method and canary, and with only the class of its status.
    pub fn note_by_class(
        all: &mut Vec<Self>,
        record: &Record,
        may_add: impl FnOnce() -> bool,
    ) -> bool {
        let class = Status::class_of(record.status.unwrap_or(CLIENT_CLOSED_REQUEST));
        Self::note_as(all, ("", class, String::new()), record, may_add)
    }

    fn note_as(
        all: &mut Vec<Self>,
        (method, status, canary): (&'static str, Status, String),
        record: &Record,
        may_add: impl FnOnce() -> bool,
    ) -> bool {
        if let Some(requests) = all.iter_mut().find(|other| other.is(method, status, &canary)) {
            requests.observe(record);
        } else if may_add() {
            let mut requests = Self { method, status, canary, histograms: Default::default() };
            requests.observe(record);
            all.push(requests);
        } else {
            return false;
        }
        true
    }

    fn is(&self, method: &str, status: Status, canary: &str) -> bool {
        self.method == method && self.status == status && self.canary == canary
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
