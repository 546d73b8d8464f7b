//! A whole script, and what can be told about it without a request.

use super::definition::Definition;
use super::response_edits::{ErrorPage, ResponseEdit};
use super::step::{Action, AfterRewrite, Edit, Flow, Step};
use super::text::Text;
use crate::{Pattern, Request, Shared};

/// Patterns that repeat nothing take at most their length times the text's. Within these two, that
/// is a fraction of a millisecond.
const MAX_QUICK_PATTERN_BYTES: usize = 128;
const MAX_QUICK_REQUEST_BYTES: usize = 4096;

pub type StepGroup = Shared<Vec<Step>>;

/// The steps are held in groups, so that routes which differ in one group share the others.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Script {
    /// These run once, before the route is chosen. All routes of a host have the same.
    pub host: Vec<StepGroup>,
    pub route: Vec<StepGroup>,
    pub definitions: Option<Shared<Vec<Definition>>>,
}

impl Script {
    /// A script of a route's own steps. Returns `None` if there is none.
    pub fn join(parts: impl IntoIterator<Item = StepGroup>) -> Option<Shared<Self>> {
        Self { route: parts.into_iter().collect(), ..Self::default() }.share()
    }

    /// Returns `None` if it would do nothing.
    pub fn share(mut self) -> Option<Shared<Self>> {
        self.host.retain(|group| !group.is_empty());
        self.route.retain(|group| !group.is_empty());
        (self != Self::default()).then(|| Shared::new(self))
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.host.iter().chain(&self.route).flat_map(|group| group.iter())
    }

    pub fn texts(&self) -> impl Iterator<Item = &Text> {
        let defined =
            self.definitions.iter().flat_map(|all| all.iter()).flat_map(Definition::texts);
        self.steps().flat_map(Step::texts).chain(defined)
    }

    fn edits(&self) -> impl Iterator<Item = &Edit> {
        self.steps().flat_map(Step::edits)
    }

    /// Whether the script has a pattern on which some request could take milliseconds.
    pub fn may_be_slow(&self) -> bool {
        self.definitions.is_some()
            || self.steps().flat_map(Step::patterns).any(|it| !it.is_simple())
    }

    /// The same for this request. A few short patterns, such as `\.(css|js)$`, are quick on a
    /// request of ordinary size.
    pub fn may_be_slow_on(&self, request: &Request) -> bool {
        self.may_be_slow() && !self.has_only_quick_tests_for(request)
    }

    fn has_only_quick_tests_for(&self, request: &Request) -> bool {
        let headers = request.headers.iter().chain(&request.sent);
        let header_bytes: usize = headers.map(|(_, value)| value.len()).sum();
        let searches = || self.steps().flat_map(Step::patterns).filter(|it| !it.is_simple());
        request.target.len() + header_bytes <= MAX_QUICK_REQUEST_BYTES
            && self.definitions.is_none()
            && !self.acts_on_response()
            && self.steps().all(Step::tests_only_what_was_sent)
            && searches().all(Pattern::repeats_nothing)
            && searches().map(|it| it.source().len()).sum::<usize>() <= MAX_QUICK_PATTERN_BYTES
    }

    /// Whether it may send a request, or its error, to another route.
    pub fn may_reroute(&self) -> bool {
        let rewrites = |groups: &[StepGroup], ends: &[AfterRewrite]| {
            let mut actions =
                groups.iter().flat_map(|group| group.iter()).flat_map(|step| &step.actions);
            actions.any(
                |it| matches!(it, Action::Flow(Flow::Rewrite { then, .. }) if ends.contains(then)),
            )
        };
        let leads_to_path = |page: &ErrorPage| !page.target.with_placeholders("_").contains("://");
        rewrites(&self.host, &[AfterRewrite::Stay, AfterRewrite::Continue, AfterRewrite::Reroute])
            || rewrites(&self.route, &[AfterRewrite::Continue, AfterRewrite::Reroute])
            || self.error_pages().any(leads_to_path)
    }

    /// Whether some of its work needs the response.
    pub fn acts_on_response(&self) -> bool {
        self.edits().any(Edit::needs_response)
    }

    pub fn error_pages(&self) -> impl Iterator<Item = &ErrorPage> {
        self.edits().filter_map(|edit| match edit {
            Edit::Response(ResponseEdit::ErrorPage(page)) => Some(page),
            _ => None,
        })
    }
}
