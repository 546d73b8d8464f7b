//! Tells people about problems: one log line, and a Warning Event on the object while they stand.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use hawser_k8s::events::{Publisher, Warning};
use hawser_translate::{ObjectRef, Problem};
use kube::Client;
use tokio::sync::watch;
use tokio::time::{Instant, sleep};
use tracing::warn;

use crate::telemetry::metrics::Metrics;

/// A problem is reported once it has stood this long. Objects that are applied together arrive in
/// any order, so a reference may dangle for a moment.
const SETTLE: Duration = Duration::from_secs(1);
const CHECK_INTERVAL: Duration = Duration::from_millis(250);
const REPORTING_CONTROLLER: &str = "hawser.dev/ingress-controller";

pub struct Reporter {
    /// Each problem with the time at which it arose. Only problems that still stand are held, so
    /// the size of the cluster bounds this.
    unreported: watch::Sender<BTreeMap<Problem, Instant>>,
    events: Publisher,
    metrics: Arc<Metrics>,
}

impl Reporter {
    pub fn start(client: Client, metrics: Arc<Metrics>) -> Self {
        let unreported = watch::Sender::new(BTreeMap::new());
        let events = Publisher::start(client, REPORTING_CONTROLLER);
        tokio::spawn(report_settled(unreported.clone(), events.clone()));
        Self { unreported, events, metrics }
    }

    pub fn update(&self, raised: Vec<Problem>, resolved: Vec<Problem>) {
        self.unreported.send_if_modified(|unreported| {
            for problem in resolved {
                self.metrics.problems(problem.reason).dec();
                if unreported.remove(&problem).is_none()
                    && let Some(warning) = warning(&problem)
                {
                    self.events.resolve(&warning);
                }
            }
            for problem in raised {
                self.metrics.problems(problem.reason).inc();
                unreported.insert(problem, Instant::now());
            }
            !unreported.is_empty()
        });
    }
}

async fn report_settled(unreported: watch::Sender<BTreeMap<Problem, Instant>>, events: Publisher) {
    let mut changes = unreported.subscribe();
    while changes.wait_for(|unreported| !unreported.is_empty()).await.is_ok() {
        sleep(CHECK_INTERVAL).await;
        let mut settled = Vec::new();
        unreported.send_modify(|all| {
            settled.extend(all.extract_if(.., |_, since| since.elapsed() >= SETTLE));
            // Under the lock, or a problem that is resolved just now would be shown for ever.
            let warnings = settled.iter().filter_map(|(problem, _)| warning(problem));
            warnings.for_each(|warning| events.raise(warning));
        });
        for (problem, _) in settled {
            warn!(reason = %problem.reason, "{problem}");
        }
    }
}

/// A problem with the command line has no object to carry an Event.
fn warning(problem: &Problem) -> Option<Warning> {
    let ObjectRef { kind, key, uid } = problem.subject.object()?;
    Some(Warning {
        api_version: kind.api_version(),
        kind: kind.to_string(),
        object: key.clone(),
        uid: uid.to_string(),
        action: "Translate",
        reason: problem.reason.to_string(),
        note: format!("{}: {}", problem.field, problem.message),
    })
}
