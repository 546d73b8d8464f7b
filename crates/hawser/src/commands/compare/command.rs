//! The flags of `hawser compare`, the comparison, and its report.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::Args;
use futures::{StreamExt, stream};
use hawser_controller::explanation::GatewayRoute;
use hawser_model::QualifiedName;
use indicatif::ProgressBar;
use serde::Serialize;
use tokio::sync::Mutex;
use tokio::time::{Interval, MissedTickBehavior, interval};

use super::probe::{Address, Answer, NO_ANSWER, Probe};
use super::targets;
use crate::commands::output::{Outcome, Output};
use crate::flags::InputFlags;
use crate::input;

pub const EXAMPLES: &str = "\
Examples:
  hawser compare 192.0.2.10 192.0.2.20 --ingress-class nginx
  hawser compare lb.example.com localhost:8080:8443 --ingress-class nginx -o json

Exits 0 when nothing differs, 1 when something does, and 2 when it cannot run.";
const REQUESTS_AT_ONCE: usize = 16;

#[derive(Debug, Args)]
#[group(id = "compare")]
pub struct Flags {
    /// The old controller, as HOST[:HTTP_PORT:HTTPS_PORT]
    old: Address,
    /// The new one
    new: Address,
    /// Requests a second to each
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..))]
    rate: u16,
    /// Start each connection with a PROXY header, for controllers that have use-proxy-protocol
    #[arg(long)]
    proxy_protocol: bool,
    /// Take the requests from this Gateway's routes alone [default: all Ingresses and routes]
    #[arg(long, value_name = "NAMESPACE/NAME")]
    gateway: Option<QualifiedName>,
    /// How to print it
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Output,
    #[command(flatten)]
    pub input: InputFlags,
}

/// Scripts read these names, so they never change.
#[derive(Serialize)]
struct Report {
    routes: usize,
    /// How many requests were sent to each controller.
    requests: usize,
    differences: Vec<Difference>,
    not_compared: Vec<String>,
}

struct Comparison {
    /// Whether the old controller answered, and whether the new one did.
    answered: [bool; 2],
    differences: Vec<Difference>,
}

#[derive(Serialize)]
struct Difference {
    /// Empty if `route` is set.
    ingress: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    route: Option<GatewayRoute>,
    method: &'static str,
    url: String,
    /// `status`, `certificate`, or a header's name.
    what: &'static str,
    old: String,
    new: String,
}

pub async fn run(flags: Flags) -> Result<Outcome> {
    let mut snapshot = input::read(&flags.input).await?;
    snapshot.warn_of_unreadable_files();
    let translator = snapshot.translate(snapshot.options(&flags.input)?, false).await;
    let (targets, mut not_compared) = targets::of(&translator, flags.gateway.as_ref());
    if let Some(gateway) = flags.gateway.as_ref().filter(|_| targets.is_empty()) {
        bail!(
            "Gateway {gateway} has no route to compare on port 80 or 443; check its name and --gateway-controller-name"
        );
    } else if targets.is_empty() && not_compared.is_empty() {
        bail!(
            "no Ingress is of this class, so there is nothing to compare; name theirs with --ingress-class"
        );
    }
    tokio::try_join!(flags.old.check(), flags.new.check())?;
    let probes =
        Vec::from_iter(targets.iter().flat_map(|target| Probe::all(target, flags.proxy_protocol)));
    let mut pace = interval(Duration::from_secs(1) / u32::from(flags.rate));
    pace.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let (pace, progress) = (Mutex::new(pace), ProgressBar::new(probes.len() as u64));
    let compared =
        stream::iter(&probes).map(|probe| compare(&flags, &pace, probe)).buffered(REQUESTS_AT_ONCE);
    let compared: Vec<_> = compared.inspect(|_| progress.inc(1)).collect().await;
    progress.finish_and_clear();
    for (side, name) in ["OLD", "NEW"].into_iter().enumerate() {
        if compared.iter().all(|result| result.answered.get(side) == Some(&false)) {
            bail!(
                "{name} answered no request; check the order of its ports, and pass --proxy-protocol if it has use-proxy-protocol"
            );
        }
    }
    let unanswered =
        probes.iter().zip(&compared).filter(|(_, result)| result.answered == [false; 2]);
    not_compared.extend(
        unanswered.map(|(probe, _)| format!("{} {}: neither answered", probe.method, probe.url())),
    );
    let differences = compared.into_iter().flat_map(|result| result.differences).collect();
    let report =
        Report { routes: targets.len(), requests: probes.len(), differences, not_compared };
    flags.output.render(&report, report.differences.is_empty())
}

async fn compare(flags: &Flags, pace: &Mutex<Interval>, probe: &Probe<'_>) -> Comparison {
    let ask_both = async || -> (Answer, Answer) {
        pace.lock().await.tick().await;
        tokio::join!(probe.send(&flags.old), probe.send(&flags.new))
    };
    let (old, new) = ask_both().await;
    let answered =
        [&old, &new].map(|answer| answer.get("status").is_some_and(|status| status != NO_ANSWER));
    if old == new {
        return Comparison { answered, differences: Vec::new() };
    }
    // A nonce, or the state in a sign-in URL, differs between any two answers. So both are asked
    // again, and a difference counts if it persists while at least one side keeps its value.
    let (old_again, new_again) = ask_both().await;
    let value = |answer: &Answer, what: &str| answer.get(what).cloned().unwrap_or_default();
    let differing =
        old.keys().chain(new.keys()).copied().collect::<BTreeSet<_>>().into_iter().filter(|what| {
            let [old, new, old_again, new_again] =
                [&old, &new, &old_again, &new_again].map(|answer| value(answer, what));
            old != new && old_again != new_again && (old == old_again || new == new_again)
        });
    let difference = |what| Difference {
        ingress: probe.target.ingress.clone(),
        route: probe.target.route.clone(),
        method: probe.method,
        url: probe.url(),
        what,
        old: value(&old, what),
        new: value(&new, what),
    };
    Comparison { answered, differences: differing.map(difference).collect() }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for request in self.differences.chunk_by(|a, b| (a.method, &a.url) == (b.method, &b.url)) {
            if let Some(Difference { method, url, ingress, route, .. }) = request.first() {
                let owner =
                    route.as_ref().map_or(format!("Ingress {ingress}"), ToString::to_string);
                writeln!(f, "{method} {url} ({owner})")?;
            }
            for Difference { what, old, new, .. } in request {
                writeln!(f, "  {what}: old {old:?}, new {new:?}")?;
            }
        }
        for line in &self.not_compared {
            writeln!(f, "Not compared: {line}")?;
        }
        writeln!(
            f,
            "Routes: {}. Requests to each: {}. Differences: {}.",
            self.routes,
            self.requests,
            self.differences.len()
        )
    }
}
