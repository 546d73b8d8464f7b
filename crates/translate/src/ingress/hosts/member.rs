use hawser_nginx::catalogue::Entry;

use crate::ingress::object::{Ingress, PathRule};
use crate::policy::BasePolicy;
use crate::report::{Problem, Reason};

/// An Ingress that has a rule for some host.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub ingress: &'a Ingress,
    pub base: &'a BasePolicy,
    /// Another namespace owns the host.
    pub is_guest: bool,
}

impl Member<'_> {
    /// Whether the Ingress means this path as a regular expression. A rewrite implies that, unless
    /// its target equals the path and so rewrites nothing.
    pub fn wants_pattern(&self, rule: &PathRule) -> bool {
        let rewrite = self.base.rewrite.as_ref();
        self.base.host.use_regex
            || rewrite.is_some_and(|rewrite| rewrite.written != rule.written.as_str())
    }

    /// A problem with one of the Ingress's annotations.
    pub fn problem(&self, reason: Reason, entry: &Entry, message: String) -> Problem {
        self.ingress.subject.problem(reason, self.ingress.annotations.field(entry), message)
    }
}
