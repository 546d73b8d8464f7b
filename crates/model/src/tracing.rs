//! Which requests get a span, and where the spans go.

use std::time::Duration;

use crate::HeaderValue;

/// The proxy has these settings only if the operator has named a collector.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tracing {
    /// For the routes that have no [`RouteTracing`].
    pub mode: TraceMode,
    pub sampler: Sampler,
    /// A trace that is continued keeps the client's decision, whatever the sampler would say.
    pub parent_based: bool,
    pub export: SpanExport,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TraceMode {
    /// There is no span, and the client's trace headers pass through.
    Off,
    /// The span joins the client's trace, if the request has a valid `traceparent`.
    Continue,
    /// Each request starts a new trace.
    Restart,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sampler {
    AlwaysOn,
    AlwaysOff,
    /// Takes this share of the traces, chosen by their id.
    Ratio {
        per_billion: u32,
    },
}

/// How spans are named and sent. Hawser does both, so none of this concerns HAProxy.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SpanExport {
    /// `HOST:PORT`, with an IPv6 address in brackets.
    pub collector: String,
    pub service_name: String,
    /// In the access log's variables. Without it, a span is named after its method and route.
    pub span_name: Option<HeaderValue>,
    pub max_queued: usize,
    pub max_batch: usize,
    /// How long spans wait for their batch to fill.
    pub delay: Duration,
}

/// How one route is traced, where that differs from the settings.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RouteTracing {
    pub mode: TraceMode,
    /// Replaces [`SpanExport::span_name`].
    pub span_name: Option<HeaderValue>,
}

impl TraceMode {
    pub fn new(is_enabled: bool, trusts_clients: bool) -> Self {
        match (is_enabled, trusts_clients) {
            (false, _) => Self::Off,
            (true, true) => Self::Continue,
            (true, false) => Self::Restart,
        }
    }
}
