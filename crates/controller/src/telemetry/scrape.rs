//! Metrics whose value is read at each scrape, and not counted as things happen.

use prometheus::proto::MetricFamily;
use prometheus::{Counter, Gauge, Opts, Registry};

/// The values of one scrape.
#[derive(Default)]
pub struct Scrape(Registry);

impl Scrape {
    pub fn gauge(&self, options: Opts, value: f64) -> prometheus::Result<()> {
        let gauge = Gauge::with_opts(options)?;
        gauge.set(value);
        self.0.register(Box::new(gauge))
    }

    pub fn counter(&self, options: Opts, total: f64) -> prometheus::Result<()> {
        let counter = Counter::with_opts(options)?;
        counter.inc_by(total);
        self.0.register(Box::new(counter))
    }

    pub fn families(self) -> Vec<MetricFamily> {
        self.0.gather()
    }
}
