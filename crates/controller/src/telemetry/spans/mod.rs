//! Sends one server span for each sampled request to the collector.
//!
//! HAProxy makes the ids and decides what is sampled, so no request waits for anything here. Its
//! record of each sampled request waits in the `queue`. The `exporter`'s thread turns that into a
//! `span`, and sends batches to the `collector`.

mod collector;
mod exporter;
mod metrics;
mod queue;
mod span;

pub use exporter::Exporter;
pub use metrics::SpanMetrics;
