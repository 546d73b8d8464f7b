//! Counts open flows and dropped datagrams.

use prometheus::{IntCounterVec, IntGauge, Opts, Registry};

#[derive(Clone)]
pub struct UdpMetrics {
    pub(super) flows: IntGauge,
    dropped: IntCounterVec,
}

/// Why a datagram was dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dropped {
    /// The socket has no route, or the backend that was drawn is invalid or has no pod.
    NoEndpoint,
    FlowLimit,
    PodUnreachable,
    /// The kernel did not take it, as when a buffer is full.
    SendFailed,
}

impl Dropped {
    const ALL: [Self; 4] =
        [Self::NoEndpoint, Self::FlowLimit, Self::PodUnreachable, Self::SendFailed];

    fn label(self) -> &'static str {
        match self {
            Self::NoEndpoint => "no_endpoint",
            Self::FlowLimit => "flow_limit",
            Self::PodUnreachable => "pod_unreachable",
            Self::SendFailed => "send_failed",
        }
    }
}

impl UdpMetrics {
    pub fn register(registry: &Registry) -> prometheus::Result<Self> {
        let flows = IntGauge::new("hawser_udp_flows", "UDP clients that have a pod now.")?;
        let dropped =
            Opts::new("hawser_udp_dropped_datagrams_total", "Datagrams that were not relayed.");
        let dropped = IntCounterVec::new(dropped, &["reason"])?;
        // A series is invisible until it is first used.
        for reason in Dropped::ALL {
            dropped.with_label_values(&[reason.label()]);
        }
        registry.register(Box::new(flows.clone()))?;
        registry.register(Box::new(dropped.clone()))?;
        Ok(Self { flows, dropped })
    }

    pub(super) fn count(&self, reason: Dropped) {
        self.dropped.with_label_values(&[reason.label()]).inc();
    }
}
