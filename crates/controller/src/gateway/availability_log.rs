//! Says once when a kind cannot be read, with the remedy, and once when it can be again.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hawser_k8s::{Call, Followed};
use tracing::{info, warn};

/// Each watch of a kind has a clone.
#[derive(Clone)]
pub struct AvailabilityLog {
    kind: &'static str,
    api_version: &'static str,
    /// What does not work while the kind is forbidden.
    consequence: &'static str,
    /// Shared, as a kind is absent for all namespaces at once.
    is_absent: Arc<AtomicBool>,
    /// The call whose refusal was logged.
    forbidden: Option<Call>,
}

impl AvailabilityLog {
    pub fn new(kind: &'static str, api_version: &'static str, consequence: &'static str) -> Self {
        Self { kind, api_version, consequence, is_absent: Arc::default(), forbidden: None }
    }

    pub fn is_absent(&self) -> bool {
        self.is_absent.load(Ordering::Relaxed)
    }

    pub fn note<T>(&mut self, news: &Followed<T>) {
        let Self { kind, api_version, consequence, .. } = *self;
        match news {
            Followed::Changed(_) => self.note_allowed("watch"),
            Followed::Listed(_) => {
                self.note_allowed("list");
                if self.is_absent.swap(false, Ordering::Relaxed) {
                    info!("the cluster now has the kind {kind}");
                }
            }
            Followed::Absent(_) => {
                self.note_allowed("list");
                if !self.is_absent.swap(true, Ordering::Relaxed) {
                    warn!(
                        "the cluster has no kind {kind} in {api_version}, so none is served; to use it, \
                         install the standard CRDs of Gateway API v1.7. No restart is needed"
                    );
                }
            }
            Followed::Forbidden(call) => {
                // A right that is lost refuses the watch and then the list, which is one piece of news.
                if self.forbidden.replace(call.clone()).is_none() {
                    warn!(
                        "cannot {call}: 403 Forbidden, so {consequence}; {}. No restart is needed",
                        call.with_verb("list, watch").remedy()
                    );
                }
            }
            Followed::Failed => {}
        }
    }

    /// Lists can succeed while watches are refused, so only the refused verb ends a refusal.
    fn note_allowed(&mut self, verb: &str) {
        if let Some(call) = self.forbidden.take_if(|call| call.verb() == verb) {
            info!("can {call} again");
        }
    }
}
