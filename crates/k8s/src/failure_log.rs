//! Logs failed calls without flooding the log, and names the RBAC rule that a forbidden one lacks.

use std::fmt;
use std::time::{Duration, Instant};

use kube::Resource;
use tracing::{info, warn};

use crate::failure::Failure;

const REPEAT_AFTER: Duration = Duration::from_secs(60);

/// A call, in the terms that an RBAC rule uses.
#[derive(Clone)]
pub struct Call {
    verb: &'static str,
    group: String,
    resource: String,
    namespace: Option<String>,
    name: Option<String>,
}

impl Call {
    pub fn to<K: Resource<DynamicType = ()>>(
        verb: &'static str,
        namespace: Option<&str>,
        name: Option<&str>,
    ) -> Self {
        Self::new(verb, &K::group(&()), &K::plural(&()), namespace, name)
    }

    pub fn new(
        verb: &'static str,
        group: &str,
        resource: &str,
        namespace: Option<&str>,
        name: Option<&str>,
    ) -> Self {
        let (group, resource) = (group.to_owned(), resource.to_owned());
        Self {
            verb,
            group,
            resource,
            namespace: namespace.map(Into::into),
            name: name.map(Into::into),
        }
    }

    pub fn verb(&self) -> &'static str {
        self.verb
    }

    pub fn with_verb(&self, verb: &'static str) -> Self {
        Self { verb, ..self.clone() }
    }

    /// The RBAC rule that allows this call, and where it belongs.
    pub fn remedy(&self) -> String {
        let Self { verb, group, resource, .. } = self;
        let role = if self.namespace.is_some() { "a Role there" } else { "a ClusterRole" };
        // A POST carries no name, so a rule for `create` cannot have one.
        let name = self.name.as_ref().filter(|_| *verb != "create");
        let names = name.map(|name| format!(", resourceNames: [{name}]")).unwrap_or_default();
        format!(
            "add the rule {{apiGroups: [{group:?}], resources: [{resource}]{names}, verbs: [{verb}]}} to {role}"
        )
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.verb, self.resource)?;
        if let Some(name) = &self.name {
            write!(f, " {name}")?;
        }
        match &self.namespace {
            Some(namespace) => write!(f, " in namespace {namespace}"),
            None => write!(f, " in all namespaces"),
        }
    }
}

/// Logs a call that keeps failing once a minute, and not at every try.
#[derive(Default)]
pub struct FailureLog {
    last: Option<Logged>,
}

struct Logged {
    at: Instant,
    call: String,
    /// The call's verb, if the failure was a missing right.
    forbidden_verb: Option<&'static str>,
}

impl FailureLog {
    pub fn log(&mut self, call: &Call, failure: &Failure) {
        let forbidden_verb = failure.is_missing_right().then_some(call.verb);
        if let Some(last) = &self.last {
            // A missing right is worth saying even just after another kind of failure.
            let lacks_another_right =
                forbidden_verb.is_some() && forbidden_verb != last.forbidden_verb;
            if last.at.elapsed() <= REPEAT_AFTER && !lacks_another_right {
                return;
            }
        }
        if forbidden_verb.is_some() {
            warn!("cannot {call}: 403 Forbidden; {}. No restart is needed", call.remedy());
        } else {
            warn!("cannot {call}: {failure}");
        }
        self.last = Some(Logged { at: Instant::now(), call: call.to_string(), forbidden_verb });
    }

    /// Logs the recovery, if a failure was logged before.
    pub fn note_success(&mut self) {
        if let Some(last) = self.last.take() {
            info!("can {} again", last.call);
        }
    }
}
