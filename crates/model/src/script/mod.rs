//! A route's redirects, rewrites and header edits, as steps without loops.
//!
//! A script that reads nothing from the request is run once, and the proxy holds its effects. Any
//! other is run for each request, by the agent. So there is one meaning, and it is here.

mod effects;
mod text;

use crate::{HeaderName, Pattern, Request, Shared, TooComplex};
pub use effects::{Answer, Edits, Effects, Status};
pub use text::{Piece, Scope, Text, Variable};

/// In parts, so that routes which differ in one share the others.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Script(Vec<Part>);

pub type Part = Shared<Vec<Step>>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub when: Option<Condition>,
    pub actions: Vec<Action>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Condition {
    pub subject: Text,
    pub test: Test,
    pub negated: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    /// Neither empty nor `0`.
    IsSet,
    Equals(Text),
    Matches(Pattern),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// These take effect in order, and none does after an answer or a rewrite.
    Flow(Flow),
    /// These take effect at the end, whatever answers.
    Edit(Edit),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Flow {
    /// The text is a redirect's location, and otherwise the body.
    Answer(Status, Option<Text>),
    /// The query is kept unless the target ends in `?`.
    Rewrite {
        pattern: Pattern,
        target: Text,
        redirect: Option<Status>,
    },
    Assign(Box<str>, Text),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Edit {
    /// An empty value removes the header.
    SetRequestHeader(HeaderName, Text),
    SetResponseHeader(HeaderName, Text),
    RemoveResponseHeadersStarting(HeaderName),
    /// Those of a step whose condition holds displace those of steps without one.
    AddResponseHeader {
        name: HeaderName,
        value: Text,
        always: bool,
    },
    /// `Expires` and `Cache-Control`, for this many seconds. Less than zero forbids caching.
    Expire(i64),
    HashBy(Text),
    Canary(bool),
}

impl Step {
    pub fn always(action: impl Into<Action>) -> Self {
        Self { when: None, actions: vec![action.into()] }
    }

    pub fn when(subject: Variable, test: Test, action: impl Into<Action>) -> Self {
        let when = Condition { subject: subject.into(), test, negated: false };
        Self { when: Some(when), actions: vec![action.into()] }
    }
}

impl From<Flow> for Action {
    fn from(flow: Flow) -> Self {
        Self::Flow(flow)
    }
}

impl From<Edit> for Action {
    fn from(edit: Edit) -> Self {
        Self::Edit(edit)
    }
}

impl Script {
    /// `None` if there is no step.
    pub fn join(parts: impl IntoIterator<Item = Part>) -> Option<Shared<Self>> {
        let parts = Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty()));
        (!parts.is_empty()).then(|| Shared::new(Self(parts)))
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.0.iter().flat_map(|part| part.iter())
    }

    /// Whether a request could make it take milliseconds.
    pub fn may_be_slow(&self) -> bool {
        let is_slow = |pattern: &Pattern| !pattern.is_simple();
        self.steps().any(|step| {
            matches!(&step.when, Some(Condition { test: Test::Matches(pattern), .. }) if is_slow(pattern))
                || step.actions.iter().any(|it| matches!(it, Action::Flow(Flow::Rewrite { pattern, .. }) if is_slow(pattern)))
        })
    }

    /// The effects, if they are the same for every request.
    pub fn constant(&self) -> Option<Effects> {
        let is_constant = |action: &Action| match action {
            Action::Flow(Flow::Answer(_, text)) => text.iter().all(Text::is_constant),
            Action::Edit(
                Edit::SetRequestHeader(_, value)
                | Edit::SetResponseHeader(_, value)
                | Edit::AddResponseHeader { value, .. },
            ) => value.is_constant(),
            Action::Edit(Edit::RemoveResponseHeadersStarting(_)) => true,
            _ => false,
        };
        let all =
            self.steps().all(|step| step.when.is_none() && step.actions.iter().all(is_constant));
        all.then(|| self.run(&Request::get([0; 4].into(), b"/")))
    }

    pub fn run(&self, request: &Request) -> Effects {
        self.try_run(request).unwrap_or_else(|TooComplex| Effects::answering(Status::BAD_REQUEST))
    }

    fn try_run(&self, request: &Request) -> Result<Effects, TooComplex> {
        let (mut scope, mut effects) = (Scope::new(request), Effects::default());
        let is_over = |effects: &Effects| effects.answer.is_some() || effects.target.is_some();
        let mut edits = Vec::new();
        for step in self.steps() {
            if let Some(condition) = &step.when
                && (is_over(&effects) || !condition.holds(&mut scope)?)
            {
                continue;
            }
            for action in &step.actions {
                match action {
                    Action::Flow(_) if is_over(&effects) => {}
                    Action::Flow(flow) => flow.run(&mut scope, &mut effects)?,
                    Action::Edit(edit) => edits.push((step.when.is_some(), edit)),
                }
            }
        }
        let adds = |edit: &Edit| matches!(edit, Edit::AddResponseHeader { .. });
        let displaced = edits.iter().any(|(conditional, edit)| *conditional && adds(edit));
        for (conditional, edit) in edits {
            if conditional || !displaced || !adds(edit) {
                edit.run(&scope, &mut effects);
            }
        }
        Ok(effects)
    }
}

impl Condition {
    fn holds(&self, scope: &mut Scope) -> Result<bool, TooComplex> {
        let subject = self.subject.expand(scope);
        let holds = match &self.test {
            Test::IsSet => !matches!(subject.as_slice(), b"" | b"0"),
            Test::Equals(text) => subject == text.expand(scope),
            Test::Matches(pattern) => {
                let is_path = self.subject.variables().any(|it| *it == Variable::Path);
                capture(pattern, &subject, is_path, scope)?
            }
        };
        Ok(holds != self.negated)
    }
}

fn capture(
    pattern: &Pattern,
    text: &[u8],
    is_decoded: bool,
    scope: &mut Scope,
) -> Result<bool, TooComplex> {
    let Some(groups) = pattern.captures(text)? else { return Ok(false) };
    (scope.groups, scope.groups_are_decoded) = (groups, is_decoded);
    Ok(true)
}

impl Flow {
    fn run<'a>(&'a self, scope: &mut Scope<'a>, effects: &mut Effects) -> Result<(), TooComplex> {
        let mut redirect = |status: Status, location: String| {
            effects.answer = Some(Answer { status, location: Some(location), body: None });
        };
        match self {
            Self::Answer(status, Some(location)) if status.is_redirect() => {
                redirect(*status, location.url(scope))
            }
            Self::Answer(status, body) => {
                let body = body.as_ref().map(|body| body.expand(scope));
                effects.answer = Some(Answer { status: *status, location: None, body });
            }
            Self::Rewrite { pattern, target, redirect: status } => {
                let path = scope.request.path().unwrap_or_default();
                if !capture(pattern, &path, true, scope)? {
                    return Ok(());
                }
                let (mut url, query) = (target.url(scope), Text::from(Variable::Query).url(scope));
                if target.outline("_").ends_with('?') {
                    url.pop();
                } else if !query.is_empty() {
                    url = format!("{url}{}{query}", if url.contains('?') { '&' } else { '?' });
                }
                match status {
                    Some(status) => redirect(*status, url),
                    None if url.starts_with('/') => effects.target = Some(url),
                    None => effects.target = Some(format!("/{url}")),
                }
            }
            Self::Assign(name, value) => drop(scope.own.insert(name, value.expand(scope))),
        }
        Ok(())
    }
}

impl Edit {
    fn run(&self, scope: &Scope, effects: &mut Effects) {
        let response = &mut effects.response;
        match self {
            Self::SetRequestHeader(name, value) => effects.request.put(name, value.header(scope)),
            Self::SetResponseHeader(name, value) => response.put(name, value.header(scope)),
            Self::RemoveResponseHeadersStarting(start) => {
                response.remove_starting.push(start.clone())
            }
            Self::AddResponseHeader { name, value, always } => {
                let list =
                    if *always { &mut response.add } else { &mut response.add_unless_failed };
                let value = value.header(scope);
                list.extend((!value.is_empty()).then(|| (name.clone(), value)));
            }
            Self::Expire(seconds) => {
                let control =
                    if *seconds < 0 { "no-cache".to_owned() } else { format!("max-age={seconds}") };
                let date = Text::from(Variable::HttpDate(*seconds)).header(scope);
                response.set_unless_failed = vec![
                    (HeaderName::known("expires"), date),
                    (HeaderName::known("cache-control"), control.into()),
                ];
            }
            Self::HashBy(key) => effects.hash_key = Some(key.header(scope)),
            Self::Canary(chosen) => effects.canary = effects.canary.or(Some(*chosen)),
        }
    }
}
