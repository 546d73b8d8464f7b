//! The interpreter of scripts.

use super::effects::{Answer, Effects, Status};
use super::step::{Action, Condition, Edit, Flow, Step, Test};
use super::text::{Scope, Text, Variable};
use crate::{HeaderName, Pattern, Request, Shared, TooComplex};

/// The steps are held in groups, so that routes which differ in one group share the others.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Script(Vec<StepGroup>);

pub type StepGroup = Shared<Vec<Step>>;

impl Script {
    /// Returns `None` if there is no step.
    pub fn join(parts: impl IntoIterator<Item = StepGroup>) -> Option<Shared<Self>> {
        let parts = Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty()));
        (!parts.is_empty()).then(|| Shared::new(Self(parts)))
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.0.iter().flat_map(|part| part.iter())
    }

    /// The same script without the steps that `is_dropped` picks.
    pub fn without(&self, is_dropped: impl Fn(&Step) -> bool) -> Self {
        Self(vec![Shared::new(self.steps().filter(|step| !is_dropped(step)).cloned().collect())])
    }

    /// Whether the script has a pattern on which some request could take milliseconds.
    pub fn may_be_slow(&self) -> bool {
        self.steps().flat_map(Step::patterns).any(|pattern| !pattern.is_simple())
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
                if target.with_placeholders("_").ends_with('?') {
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
            Self::Assign(name, value) => {
                scope.own.insert(name, value.expand(scope));
            }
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
