//! The outcome of a request's auth.

use std::time::{Duration, SystemTime};

use hawser_haproxy::spoe::{Variables, admission, answer};
use hawser_model::script::{Effects, Status};

pub struct Verdict {
    pub effects: Effects,
    /// How long the same credentials would get the same verdict from a cache.
    pub holds_for: Option<Duration>,
}

impl From<Effects> for Verdict {
    fn from(effects: Effects) -> Self {
        Self { effects, holds_for: None }
    }
}

impl Verdict {
    pub fn admitting_for(lifetime: Duration) -> Self {
        Self { effects: Effects::default(), holds_for: Some(lifetime) }
    }

    pub fn variables(&self) -> Variables {
        // HAProxy can remember that a request was admitted, but no header to go with it.
        if let Some(lifetime) = self.holds_for.filter(|_| self.effects == Effects::default()) {
            return admission(SystemTime::now() + lifetime);
        }
        let status = self.effects.answer.as_ref().map(|answer| answer.status);
        let has_failed = status == Some(Status::INTERNAL_ERROR);
        answer(&self.effects, if has_failed { "auth_failed" } else { "unauthorized" })
    }
}
