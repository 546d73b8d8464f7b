//! Each span that is made ends up in exactly one of these counters.

use prometheus::{IntCounter, IntCounterVec, Opts, Registry};

#[derive(Clone)]
pub struct SpanMetrics {
    pub exported: IntCounter,
    pub queue_full: IntCounter,
    pub export_failed: IntCounter,
    pub rejected: IntCounter,
}

impl SpanMetrics {
    pub fn register(registry: &Registry) -> prometheus::Result<Self> {
        let exported =
            IntCounter::new("hawser_exported_spans_total", "Spans that the collector accepted.")?;
        let dropped = IntCounterVec::new(
            Opts::new(
                "hawser_dropped_spans_total",
                "Spans that the collector did not get or take.",
            ),
            &["reason"],
        )?;
        registry.register(Box::new(exported.clone()))?;
        registry.register(Box::new(dropped.clone()))?;
        let [queue_full, export_failed, rejected] = ["queue_full", "export_failed", "rejected"]
            .map(|reason| dropped.with_label_values(&[reason]));
        Ok(Self { exported, queue_full, export_failed, rejected })
    }
}
