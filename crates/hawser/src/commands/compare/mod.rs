//! Sends two controllers the same harmless requests, and lists where their answers differ.

mod probe;

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::Args;
use futures::{StreamExt, stream};
use hawser_model::{Model, encode_path};
use indicatif::ProgressBar;
use serde::Serialize;
use tokio::sync::Mutex;
use tokio::time::{Interval, MissedTickBehavior, interval};

use super::{Outcome, Output};
use crate::input::{InputFlags, Snapshot};
use probe::{Address, Answer, Probe};

pub const EXAMPLES: &str = "\
Examples:
  hawser compare 192.0.2.10 192.0.2.20 --ingress-class nginx
  hawser compare lb.example.com localhost:8080:8443 --ingress-class nginx -o json

Exits 0 when nothing differs, 1 when something does, and 2 when it cannot run.";
const REQUESTS_AT_ONCE: usize = 16;
/// Stands for any name where a rule has a wildcard, or no host.
const ANY_LABEL: &str = "hawser-compare";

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
    /// To each controller.
    requests: usize,
    differences: Vec<Difference>,
}

#[derive(Serialize)]
struct Difference {
    ingress: String,
    method: &'static str,
    url: String,
    /// `status`, `certificate`, or a header's name.
    what: &'static str,
    old: String,
    new: String,
}

pub async fn run(flags: Flags) -> Result<Outcome> {
    let mut snapshot = Snapshot::read(&flags.input.files, &flags.input.cluster).await?;
    let translator = snapshot.translate(snapshot.options(&flags.input)?, false).await;
    let places = places(translator.model());
    if places.is_empty() {
        bail!(
            "no Ingress is of this class, so there is nothing to compare; name theirs with --ingress-class"
        );
    }
    tokio::try_join!(flags.old.check(), flags.new.check())?;
    let probes = places.iter().flat_map(|(host, path, ingress)| {
        Probe::all(host, path).map(move |probe| (probe, ingress))
    });
    let probes = Vec::from_iter(probes);
    let mut pace = interval(Duration::from_secs(1) / u32::from(flags.rate));
    pace.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let (pace, progress) = (Mutex::new(pace), ProgressBar::new(probes.len() as u64));
    let compared = stream::iter(&probes)
        .map(|(probe, ingress)| compare(&flags, &pace, probe, ingress))
        .buffered(REQUESTS_AT_ONCE);
    let differences = compared.inspect(|_| progress.inc(1)).concat().await;
    progress.finish_and_clear();
    let report = Report { routes: places.len(), requests: probes.len(), differences };
    flags.output.of(&report, report.differences.is_empty())
}

/// A host, a path and the Ingress, for each route.
fn places(model: &Model) -> BTreeSet<(String, String, String)> {
    let mut all = BTreeSet::new();
    for (name, host) in &model.hosts {
        let name = if name.is_catch_all() {
            format!("{ANY_LABEL}.invalid")
        } else {
            name.as_str().replace('*', ANY_LABEL)
        };
        let of_paths =
            host.routes.iter().map(|(_, route)| (route.label.as_str().to_owned(), route));
        let of_patterns = host
            .patterns
            .iter()
            .flat_map(|table| table.routes())
            .map(|it| (it.pattern.literal_start(), &it.route));
        for (path, route) in of_paths.chain(of_patterns).filter(|(path, _)| path.starts_with('/')) {
            all.extend(
                route
                    .origin
                    .as_ref()
                    .map(|origin| (name.clone(), encode_path(path.as_bytes()), origin.to_string())),
            );
        }
    }
    all
}

async fn compare(
    flags: &Flags,
    pace: &Mutex<Interval>,
    probe: &Probe<'_>,
    ingress: &str,
) -> Vec<Difference> {
    let ask_both = async || -> (Answer, Answer) {
        pace.lock().await.tick().await;
        tokio::join!(probe.send(&flags.old), probe.send(&flags.new))
    };
    let (old, new) = ask_both().await;
    if old == new {
        return Vec::new();
    }
    // A nonce, or the state in a sign-in URL, differs between any two answers.
    let (old_again, new_again) = ask_both().await;
    let value = |answer: &Answer, what: &str| answer.get(what).cloned().unwrap_or_default();
    let differing =
        old.keys().chain(new.keys()).copied().collect::<BTreeSet<_>>().into_iter().filter(|what| {
            let [old, new, old_again, new_again] =
                [&old, &new, &old_again, &new_again].map(|answer| value(answer, what));
            old != new && old_again != new_again && (old == old_again || new == new_again)
        });
    let difference = |what| Difference {
        ingress: ingress.to_owned(),
        method: probe.method,
        url: probe.url(),
        what,
        old: value(&old, what),
        new: value(&new, what),
    };
    differing.map(difference).collect()
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for request in self.differences.chunk_by(|a, b| (a.method, &a.url) == (b.method, &b.url)) {
            request.first().into_iter().try_for_each(|it| {
                writeln!(f, "{} {} (Ingress {})", it.method, it.url, it.ingress)
            })?;
            request.iter().try_for_each(|it| {
                writeln!(f, "  {}: old {:?}, new {:?}", it.what, it.old, it.new)
            })?;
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
