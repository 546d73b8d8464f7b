//! ingress-nginx's flags that Hawser does not have, so that its arguments can be kept.

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::{Arg, ArgMatches, Command};

const UNNEEDED_SWITCHES: [&str; 14] = [
    "alsologtostderr",
    "disable-full-test",
    "disable-leader-election",
    "disable-sync-events",
    "enable-annotation-validation",
    "enable-ssl-chain-completion",
    "enable-topology-aware-routing",
    "ingress-class-by-name",
    "logtostderr",
    "metrics-per-host",
    "metrics-per-undefined-host",
    "profiling",
    "report-status-classes",
    "deep-inspect",
];
const UNNEEDED_VALUES: [&str; 28] = [
    "bucket-factor",
    "default-server-port",
    "dynamic-configuration-retries",
    "exclude-socket-metrics",
    "health-check-path",
    "health-check-timeout",
    "healthz-host",
    "internal-logger-address",
    "length-buckets",
    "max-buckets",
    "maxmind-edition-ids",
    "maxmind-license-key",
    "maxmind-mirror",
    "maxmind-retries-count",
    "maxmind-retries-timeout",
    "monitor-max-batch-size",
    "post-shutdown-grace-period",
    "profiler-port",
    "size-buckets",
    "ssl-passthrough-proxy-port",
    "status-port",
    "status-update-interval",
    "stderrthreshold",
    "stream-port",
    "sync-period",
    "sync-rate-limit",
    "time-buckets",
    "v",
];
/// Each with the value that asks for nothing, and the remedy. Ignoring one would serve what its
/// user meant to keep out.
const UNSAFE_TO_IGNORE: [(&str, &str, &str); 4] = [
    ("apiserver-host", "", "name the API server in a --kubeconfig"),
    (
        "annotations-prefix",
        "nginx.ingress.kubernetes.io",
        "rename the annotations to that prefix or to hawser.dev",
    ),
    ("disable-catch-all", "false", "refuse rules without a host by an admission policy"),
    ("watch-namespace-selector", "", "list the namespaces in --watch-namespace"),
];
pub const UDP: &str = "udp-services-configmap";

pub enum Fate {
    Ignored(String),
    Refused(String),
}

/// `None` for a flag that is not one of these.
pub fn fate(name: &str, value: &str) -> Option<Fate> {
    match UNSAFE_TO_IGNORE.iter().find(|(it, _, _)| *it == name) {
        Some((_, harmless, remedy)) if value != *harmless => {
            Some(Fate::Refused(format!("--{name} is not supported; {remedy}")))
        }
        _ if name == UDP => Some(Fate::Ignored(format!(
            "--{UDP} has no effect, as HAProxy does not proxy UDP; give those ports a Service of their own"
        ))),
        _ => names().any(|it| it == name).then(|| {
            Fate::Ignored(format!("--{name} is ingress-nginx's and has no effect; remove it"))
        }),
    }
}

pub fn names() -> impl Iterator<Item = &'static str> {
    UNNEEDED_SWITCHES
        .into_iter()
        .chain(UNNEEDED_VALUES)
        .chain(UNSAFE_TO_IGNORE.map(|(name, _, _)| name))
        .chain([UDP])
}

/// Without the program's name, which ingress-nginx's manifests pass as the first argument.
pub fn arguments() -> impl Iterator<Item = OsString> {
    std::env::args_os()
        .enumerate()
        .filter(|(at, word)| *at != 1 || word != "/nginx-ingress-controller")
        .map(|(_, word)| word)
}

pub fn accept(command: Command) -> Command {
    command.args(names().map(|name| {
        let is_switch = UNNEEDED_SWITCHES.contains(&name) || name == "disable-catch-all";
        let arg = Arg::new(name).long(name).hide(true).short((name == "v").then_some('v'));
        if is_switch {
            arg.num_args(0..=1).require_equals(true).default_missing_value("true")
        } else {
            arg
        }
    }))
}

pub fn warnings(matches: &ArgMatches) -> Result<Vec<String>, clap::Error> {
    let fates = names().filter_map(|name| fate(name, matches.get_one::<String>(name)?));
    let outcomes = fates.map(|fate| match fate {
        Fate::Ignored(warning) => Ok(warning),
        Fate::Refused(error) => Err(clap::Error::raw(ErrorKind::InvalidValue, error)),
    });
    outcomes.collect()
}
