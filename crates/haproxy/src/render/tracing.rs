//! What the rules under `parts/tracing` know of the settings.

use hawser_model::tracing::{self, Sampler, TraceMode};
use serde::Serialize;

/// The sampler compares 15 hexadecimal digits of the trace id, since HAProxy's numbers have a sign.
const SAMPLED_BITS: u32 = 60;

#[derive(Serialize)]
pub struct Tracing {
    by_default: bool,
    trusts_clients: bool,
    parent_based: bool,
    sampler: String,
}

impl Tracing {
    pub fn new(settings: &tracing::Tracing) -> Self {
        Self {
            by_default: settings.mode != TraceMode::Off,
            trusts_clients: settings.mode == TraceMode::Continue,
            parent_based: settings.parent_based,
            sampler: condition(settings.sampler),
        }
    }
}

/// A ratio reads the second half of the id, as OpenTelemetry's SDKs for Go, Python and Rust do. So
/// services with the same ratio take the same traces.
fn condition(sampler: Sampler) -> String {
    match sampler {
        Sampler::AlwaysOn => "TRUE".to_owned(),
        Sampler::AlwaysOff => "FALSE".to_owned(),
        Sampler::Ratio { per_billion } => {
            let bound = (u128::from(per_billion) << SAMPLED_BITS) / 1_000_000_000;
            format!("{{ var(req.trace_id),bytes(16,{}),hex2i lt {bound} }}", SAMPLED_BITS / 4)
        }
    }
}
