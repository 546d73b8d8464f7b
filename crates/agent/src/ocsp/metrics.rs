//! Counts requests to responders, and the certificates that lack a response.

use prometheus::{IntCounterVec, IntGauge, Opts, Registry};

#[derive(Clone)]
pub struct OcspMetrics {
    fetches: IntCounterVec,
    unstapled: IntGauge,
}

#[derive(Clone, Copy)]
pub enum Fetch {
    Good,
    Revoked,
    Failed,
}

/// Counts as one certificate without a response until it is dropped.
pub struct Unstapled(IntGauge);

impl Fetch {
    fn label(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Revoked => "revoked",
            Self::Failed => "failed",
        }
    }
}

impl OcspMetrics {
    pub fn register(registry: &Registry) -> prometheus::Result<Self> {
        let fetches = Opts::new("hawser_ocsp_fetches_total", "Requests to OCSP responders.");
        let fetches = IntCounterVec::new(fetches, &["result"])?;
        // A series is invisible until it is first used.
        for result in [Fetch::Good, Fetch::Revoked, Fetch::Failed] {
            fetches.with_label_values(&[result.label()]);
        }
        let unstapled = IntGauge::new(
            "hawser_ocsp_unstapled_certificates",
            "Certificates that name a responder, and have no current response.",
        )?;
        registry.register(Box::new(fetches.clone()))?;
        registry.register(Box::new(unstapled.clone()))?;
        Ok(Self { fetches, unstapled })
    }

    pub(super) fn count(&self, result: Fetch) {
        self.fetches.with_label_values(&[result.label()]).inc();
    }

    pub(super) fn unstapled(&self) -> Unstapled {
        self.unstapled.inc();
        Unstapled(self.unstapled.clone())
    }
}

impl Drop for Unstapled {
    fn drop(&mut self) {
        self.0.dec();
    }
}
