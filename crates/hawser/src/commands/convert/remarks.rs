//! What a conversion could not keep.

use std::collections::BTreeSet;
use std::fmt;

use hawser_model::{HostName, QualifiedName};
use hawser_translate::{Effect, Kind, Translator};

#[derive(Default)]
pub struct Remarks {
    left_out: BTreeSet<String>,
    differences: BTreeSet<String>,
    notes: Vec<String>,
}

impl Remarks {
    /// Starts with what holds before any route is looked at.
    pub fn of_input(translator: &Translator, is_cluster: bool, is_shared: bool) -> Self {
        let options = translator.options();
        let mut notes = vec![match &options.config_map {
            Some(key) => format!("the settings are those of ConfigMap {key}, which the Gateway's Hawser needs too"),
            None if is_cluster => "no settings were read, so any protection in them is not kept; name the ConfigMap with --configmap".to_owned(),
            None => "the input has no ConfigMap of settings, so the defaults are converted".to_owned(),
        }];
        if options.tcp_config_map.is_some() {
            notes.push("TCP services are not converted, and stay as they are".to_owned());
        }
        if options.default_backend.is_some() {
            notes.push(
                "on a Gateway, unknown hosts do not go to --default-backend-service".to_owned(),
            );
        }
        let model = translator.model();
        let routes = || model.hosts.values().flat_map(|host| host.all_routes());
        if model.settings.forwarding.trust_forwarded_headers && routes().any(|it| it.https_only) {
            notes.push("the redirects to HTTPS go by the listener and not by X-Forwarded-Proto, so they loop behind a balancer that ends TLS; remove them there".to_owned());
        }
        let mut policies = routes().filter_map(|route| route.policy.as_ref());
        if !is_shared && policies.any(|it| it.access.is_some() || it.limits.is_some()) {
            notes.push("source ranges and limits need clients' addresses; check that the Gateway's load balancer keeps them".to_owned());
        }
        // A closed route is named when its turn comes.
        let unserved = translator.problems().into_iter().filter(|problem| {
            problem.subject.key_if(Kind::Ingress).is_some()
                && matches!(
                    problem.effect,
                    Effect::NotServed | Effect::LostPath { .. } | Effect::Ignored
                )
        });
        notes.extend(
            unserved.map(|problem| format!("without effect now, and not converted: {problem}")),
        );
        Self { notes, ..Self::default() }
    }

    pub fn leave_out(&mut self, ingress: &QualifiedName, host: &HostName, path: &str, why: &str) {
        self.left_out.insert(format!("Ingress {ingress}, path {path:?} of host {host}: {why}"));
    }

    pub fn differ(&mut self, ingress: &QualifiedName, how: &str) {
        self.differences.insert(format!("Ingress {ingress}: {how}"));
    }

    pub fn is_complete(&self) -> bool {
        self.left_out.is_empty()
    }
}

impl fmt::Display for Remarks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.left_out.iter().try_for_each(|line| writeln!(f, "left out {line}"))?;
        self.differences.iter().try_for_each(|line| writeln!(f, "differs  {line}"))?;
        self.notes.iter().try_for_each(|line| writeln!(f, "note     {line}"))?;
        if !self.is_complete() {
            writeln!(
                f,
                "\nWhat is left out gets a rule that answers 500. Keep the Ingresses of those hosts."
            )?;
        }
        Ok(())
    }
}
