//! ingress-nginx's flags that Hawser does not have, so that its arguments can be kept.

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::{Arg, ArgMatches, Command};

const UNNEEDED_SWITCHES: [&str; 13] = [
    "alsologtostderr",
    "disable-full-test",
    "disable-leader-election",
    "disable-sync-events",
    "enable-annotation-validation",
    "enable-ssl-chain-completion",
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
/// Ignoring one of these flags would serve what its user meant to keep out. Each row has the flag's
/// name, the value that asks for nothing, and the remedy.
const UNSAFE_TO_IGNORE: [(&str, &str, &str); 1] =
    [("apiserver-host", "", "name the API server in a --kubeconfig")];

pub enum Treatment {
    Ignored(String),
    Refused(String),
}

/// What Hawser does with one of ingress-nginx's flags. Returns `None` for any other flag.
pub fn treatment(name: &str, value: &str) -> Option<Treatment> {
    match UNSAFE_TO_IGNORE.iter().find(|(flag, _, _)| *flag == name) {
        Some((_, harmless, remedy)) if value != *harmless => {
            Some(Treatment::Refused(format!("--{name} is not supported; {remedy}")))
        }
        _ => names().any(|flag| flag == name).then(|| {
            let why = if name.starts_with("maxmind-") { ", as GeoIP is not supported" } else { "" };
            Treatment::Ignored(format!(
                "--{name} is ingress-nginx's and has no effect{why}; remove it"
            ))
        }),
    }
}

pub fn names() -> impl Iterator<Item = &'static str> {
    UNNEEDED_SWITCHES
        .into_iter()
        .chain(UNNEEDED_VALUES)
        .chain(UNSAFE_TO_IGNORE.map(|(name, _, _)| name))
}

/// The process's arguments. ingress-nginx's manifests pass that program's name as the first one,
/// which is left out.
pub fn arguments() -> impl Iterator<Item = OsString> {
    std::env::args_os()
        .enumerate()
        .filter(|(at, word)| *at != 1 || word != "/nginx-ingress-controller")
        .map(|(_, word)| word)
}

/// Adds these flags to the command, hidden from `--help`.
pub fn accept(command: Command) -> Command {
    command.args(names().map(|name| {
        let is_switch = UNNEEDED_SWITCHES.contains(&name);
        let arg = Arg::new(name).long(name).hide(true).short((name == "v").then_some('v'));
        if is_switch {
            arg.num_args(0..=1).require_equals(true).default_missing_value("true")
        } else {
            arg
        }
    }))
}

pub fn warnings(matches: &ArgMatches) -> Result<Vec<String>, clap::Error> {
    let treatments = names().filter_map(|name| treatment(name, matches.get_one::<String>(name)?));
    let outcomes = treatments.map(|treatment| match treatment {
        Treatment::Ignored(warning) => Ok(warning),
        Treatment::Refused(error) => Err(clap::Error::raw(ErrorKind::InvalidValue, error)),
    });
    outcomes.collect()
}
