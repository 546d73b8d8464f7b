//! When each step of the plan may be made again, and why it last failed.

use std::collections::BTreeMap;
use std::time::Duration;

use hawser_model::QualifiedName;
use tokio::time::Instant;

use super::plan::{Action, Step};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A step that has not been needed for this long starts again with the first pause.
const FORGET_AFTER: Duration = Duration::from_secs(60);
/// The ExternalName Services are not watched, so they are applied again this often.
const REFRESH_INFRASTRUCTURE: Duration = Duration::from_secs(300);

/// A step that succeeds and is planned again backs off too. Someone is then undoing it, or the
/// Service to be retired must stay.
#[derive(Default)]
pub struct Retries(BTreeMap<Key, Attempt>);

/// The Gateway, and whether the step is for its ExternalName Service.
type Key = (QualifiedName, bool);

struct Attempt {
    /// Tells one content of a step from the next.
    digest: String,
    count: u32,
    due: Instant,
    fault: Option<String>,
}

impl Retries {
    /// `None` if this step has not been made yet.
    pub fn due(&self, step: &Step) -> Option<Instant> {
        self.last(step).map(|attempt| attempt.due)
    }

    pub fn fault(&self, step: &Step) -> Option<&String> {
        self.last(step)?.fault.as_ref()
    }

    pub fn note(&mut self, step: &Step, fault: Option<String>, now: Instant) {
        let count = self.last(step).map_or(0, |attempt| attempt.count.saturating_add(1));
        let pause = match (&step.action, &fault) {
            (Action::ApplyInfrastructure(_), None) => REFRESH_INFRASTRUCTURE,
            _ => FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(count)).min(LONGEST_PAUSE),
        };
        let attempt = Attempt { digest: digest(step).to_owned(), count, due: now + pause, fault };
        self.0.insert(key(step), attempt);
        // The ExternalName Service may have been deleted too, and is due at once if the Gateway returns.
        if let Action::Retire(_) = step.action {
            self.0.remove(&(step.gateway.clone(), true));
        }
    }

    pub fn forget_old(&mut self, now: Instant) {
        self.0.retain(|_, attempt| now < attempt.due + FORGET_AFTER);
    }

    fn last(&self, step: &Step) -> Option<&Attempt> {
        self.0.get(&key(step)).filter(|attempt| attempt.digest == digest(step))
    }
}

fn key(step: &Step) -> Key {
    (step.gateway.clone(), matches!(step.action, Action::ApplyInfrastructure(_)))
}

fn digest(step: &Step) -> &str {
    match &step.action {
        Action::Apply(manifest) | Action::ApplyInfrastructure(manifest) => &manifest.digest,
        Action::Retire(record) => record.service.metadata.uid.as_deref().unwrap_or_default(),
    }
}
