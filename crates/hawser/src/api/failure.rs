use std::error::Error;
use std::fmt;
use std::time::{Duration, Instant};

use kube::Resource;
use kube::core::Status;
use tracing::{info, warn};

const REPEAT_AFTER: Duration = Duration::from_secs(60);

/// A failed call. Its text never holds a response's body, which may be a Secret.
#[derive(Clone, Debug)]
pub struct Failure {
    code: Option<u16>,
    text: String,
}

impl Failure {
    pub fn timed_out() -> Self {
        Self { code: None, text: "the API server did not answer in time".to_owned() }
    }

    pub fn is(&self, code: u16) -> bool {
        self.code == Some(code)
    }

    /// Whether the same call may succeed later, with nobody's help.
    pub fn is_passing(&self) -> bool {
        matches!(self.code, None | Some(429 | 500..))
    }
}

impl From<&Status> for Failure {
    fn from(status: &Status) -> Self {
        Self { code: Some(status.code), text: format!("{} {}", status.code, status.message) }
    }
}

impl From<kube::Error> for Failure {
    fn from(error: kube::Error) -> Self {
        match &error {
            kube::Error::Api(status) => Self::from(&**status),
            kube::Error::SerdeError(_) => {
                Self { code: None, text: "the answer could not be decoded".to_owned() }
            }
            _ => Self { code: None, text: causes(&error) },
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// One line. Many errors already repeat their source, so those are left out.
pub fn causes(error: &dyn Error) -> String {
    let mut text = error.to_string();
    for cause in
        std::iter::successors(error.source(), |&cause| cause.source()).map(ToString::to_string)
    {
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    text.replace('\n', " ")
}

/// A call, in the terms that an RBAC rule uses.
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

    fn remedy(&self) -> String {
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

/// Logs a failure that goes on once a minute, and not at every try.
#[derive(Default)]
pub struct Complaint(Option<Logged>);

struct Logged {
    at: Instant,
    call: String,
    kind: (&'static str, bool),
}

impl Complaint {
    pub fn log(&mut self, call: &Call, failure: &Failure) {
        let forbidden = failure.is(403);
        // A missing right is worth saying even just after another kind of failure.
        let is_news = |last: &Logged| {
            last.at.elapsed() > REPEAT_AFTER || (forbidden && last.kind != (call.verb, true))
        };
        if !self.0.as_ref().is_none_or(is_news) {
            return;
        }
        if forbidden {
            warn!("cannot {call}: 403 Forbidden; {}. No restart is needed", call.remedy());
        } else {
            warn!("cannot {call}: {failure}");
        }
        self.0 = Some(Logged {
            at: Instant::now(),
            call: call.to_string(),
            kind: (call.verb, forbidden),
        });
    }

    pub fn resolve(&mut self) {
        if let Some(last) = self.0.take() {
            info!("can {} again", last.call);
        }
    }
}
