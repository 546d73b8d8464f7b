//! HAProxy's messages about the health of its servers.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::Notify;

/// The names of the backends in which a server has gone down or come back since we last looked.
/// A backend is held once however often that happens, so their number bounds this.
#[derive(Clone, Default)]
pub struct HealthReports(Arc<(Mutex<BTreeSet<String>>, Notify)>);

impl HealthReports {
    /// Takes any line of HAProxy's standard error.
    pub(super) fn note(&self, line: &str) {
        if let Some(backend) = backend_in(line) {
            self.backends().insert(backend.to_owned());
            self.0.1.notify_one();
        }
    }

    /// Resolves once [`Self::take`] has something. Safe to cancel.
    pub async fn arrival(&self) {
        while self.backends().is_empty() {
            self.0.1.notified().await;
        }
    }

    pub fn take(&self) -> BTreeSet<String> {
        std::mem::take(&mut self.backends())
    }

    fn backends(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Our own `enable server` and `disable server` are reported without a reason.
fn backend_in(line: &str) -> Option<&str> {
    let (server, change) = line.split_once("Server ")?.1.split_once(' ')?;
    let is_health = ["is DOWN, reason", "is UP, reason"].iter().any(|it| change.starts_with(it));
    server.split('/').next().filter(|_| is_health)
}

#[test]
fn only_a_change_of_health_names_its_backend() {
    for (message, backend) in [
        (
            "Server b/x is DOWN, reason: Health analyze, info: \"Detected 1 consecutive errors\"",
            Some("b"),
        ),
        ("Server b/x is UP, reason: Layer4 check passed, check duration: 5ms.", Some("b")),
        ("Server b/x is UP/READY (leaving forced maintenance).", None),
        ("Server b/x is going DOWN for maintenance.", None),
    ] {
        assert_eq!(backend_in(&format!("[WARNING]  (7) : {message}")), backend);
    }
}
