//! Flags and their environment variables.

use std::collections::BTreeMap;

use hawser_e2e::command::{Ran, run};
use hawser_e2e::{built, frozen};
use serde::Deserialize;
use tokio::process::Command;

/// The controller exits with this code when its flags are fine but it has no cluster to talk to.
const NO_CLUSTER: i32 = 1;
const BAD_USAGE: i32 = 2;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Flag {
    name: String,
    short: Option<char>,
    variable: Option<String>,
    default: Option<String>,
    value: Option<String>,
    bad: Option<String>,
    /// Another argument that must be given with this flag.
    needs: Option<String>,
}

#[derive(Deserialize)]
struct Arguments {
    accepted: Vec<String>,
    refused: Vec<String>,
}

/// Each flag, with the arguments that start its command.
fn flags() -> Vec<(&'static [&'static str], Flag)> {
    let mut all = Vec::new();
    for (command, flags) in frozen::data::<BTreeMap<String, Vec<Flag>>>("flags.yaml") {
        let start: &[&str] = match command.as_str() {
            "controller" => &[],
            "check" => &["check"],
            "render" => &["render"],
            "explain" => &["explain", "http://a.test/"],
            "compare" => &["compare", "127.0.0.1", "127.0.0.1"],
            other => panic!("unknown command {other}"),
        };
        all.extend(flags.into_iter().map(|flag| (start, flag)));
    }
    assert_eq!(all.len(), 100);
    all
}

/// Runs with only these variables and an empty home, so that it cannot find a real cluster.
async fn isolated(arguments: &[&str], variables: &[(&str, &str)]) -> Ran {
    let home = tempfile::tempdir().unwrap();
    let mut command = Command::new(built("hawser"));
    command.args(arguments).env_clear().env("HOME", home.path()).envs(variables.iter().copied());
    run(&mut command, "").await
}

/// The part of a `--help` text that describes one flag, which may take several lines.
fn help_for(help: &str, name: &str) -> String {
    let heading = regex::Regex::new(r"(?m)^ +(?:-\w, )?--").unwrap();
    let is_it = |part: &&str| part.split([' ', '[', '\n']).next() == Some(name);
    heading.split(help).find(is_it).unwrap_or_else(|| panic!("no --{name} in:\n{help}")).to_owned()
}

#[tokio::test]
async fn every_flag_is_accepted_and_keeps_its_variable_and_default() {
    for (start, flag) in flags() {
        let value = flag.value.as_ref().map(|value| format!("={value}")).unwrap_or_default();
        let long = format!("--{}{value}", flag.name);
        let short = flag.short.map(|letter| format!("-{letter}{value}"));
        for argument in [long].into_iter().chain(short) {
            // Arguments are read in order, so the help is printed only if the flag was accepted.
            let ran = isolated(&[start, &[&argument, "--help"]].concat(), &[]).await;
            assert_eq!(ran.code, 0, "{start:?} {argument}: {}", ran.error);
            let help = help_for(&ran.out, &flag.name);
            let variable = flag.variable.as_ref().map(|name| format!("[env: {name}]"));
            let default = flag.default.as_ref().map(|value| format!("[default: {value}]"));
            for words in variable.into_iter().chain(default) {
                assert!(help.contains(&words), "{start:?} has lost {words}: --{help}");
            }
        }
    }
}

#[tokio::test]
async fn a_bad_value_is_refused_whether_a_flag_or_its_variable_holds_it() {
    for (start, flag) in flags() {
        let Some(bad) = &flag.bad else { continue };
        let (name, argument) = (format!("--{}", flag.name), format!("--{}={bad}", flag.name));
        isolated(&[start, &[&argument]].concat(), &[]).await.says(BAD_USAGE, &[&name, bad]);
        if let Some(variable) = &flag.variable {
            isolated(start, &[(variable, bad)]).await.says(BAD_USAGE, &[&name, bad]);
        }
    }
}

#[tokio::test]
async fn the_controller_accepts_a_good_value_in_every_variable() {
    for (_, flag) in flags().into_iter().filter(|(start, _)| start.is_empty()) {
        let (variable, value) = (flag.variable.unwrap(), flag.value.unwrap());
        let ran = isolated(flag.needs.as_deref().as_slice(), &[(&variable, &value)]).await;
        assert_eq!(ran.code, NO_CLUSTER, "{variable}: {}", ran.error);
    }
}

#[tokio::test]
async fn flags_and_their_variables_have_the_same_effect_on_what_is_rendered() {
    let (site, input) = (frozen::path("site.yaml"), frozen::path("template-input.yaml"));
    let start = ["render", "-f", &site, "-f", &input];
    let plain = isolated(&start, &[]).await.out;
    for (name, value, effect) in [
        ("http-port", "8081", "0.0.0.0:8081"),
        ("https-port", "8444", "0.0.0.0:8444"),
        ("tcp-services-configmap", "default/tcp", "0.0.0.0:5432"),
    ] {
        let variable = format!("HAWSER_{}", name.to_uppercase().replace('-', "_"));
        assert!(!plain.contains(effect), "{effect} is there without --{name}");
        let argument = format!("--{name}={value}");
        isolated(&[&start[..], &[&argument]].concat(), &[]).await.says(0, &[effect]);
        isolated(&start, &[(&variable, value)]).await.says(0, &[effect]);
    }
}

#[tokio::test]
async fn the_cluster_is_taken_from_the_usual_variables() {
    for variable in ["KUBECONFIG", "HAWSER_KUBECONFIG"] {
        isolated(&[], &[(variable, "/missing/file")]).await.says(NO_CLUSTER, &["/missing/file"]);
    }
    // Without the port's variable it gives up before it connects to anything.
    let in_pod = [("KUBERNETES_SERVICE_HOST", "127.0.0.1")];
    isolated(&[], &in_pod).await.says(NO_CLUSTER, &["ServiceAccount"]);
}

#[tokio::test]
async fn ingress_nginxs_arguments_are_accepted_unless_ignoring_them_is_unsafe() {
    let Arguments { mut accepted, mut refused } = frozen::data("ingress-nginx-arguments.yaml");
    // Hawser has these flags now, so it does not ignore them.
    let honoured = ["--annotations-prefix", "--disable-catch-all", "--watch-namespace-selector"];
    accepted.extend(refused.extract_if(.., |it| honoured.iter().any(|name| it.starts_with(name))));
    for (arguments, code) in [(accepted, NO_CLUSTER), (refused, BAD_USAGE)] {
        for argument in arguments {
            let ran = isolated(&[&argument], &[]).await;
            assert_eq!(ran.code, code, "{argument}: {}", ran.error);
        }
    }
}
