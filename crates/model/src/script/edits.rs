//! The edits of a run that need no response, as effects for the proxy.

use super::effects::{Answer, Effects, Status};
use super::media_types;
use super::run::Run;
use super::scope::Scope;
use super::step::{Action, Edit, Flow};
use super::steps::Script;
use super::text::{Text, Variable};
use crate::policy::AccessRule;
use crate::{HeaderName, Request, Response};

impl Script {
    /// The effects, if they are the same for every request.
    pub fn constant(&self) -> Option<Effects> {
        let is_constant = |action: &Action| match action {
            // A body's type follows the path, and a path to redirect to gets the request's host.
            Action::Flow(Flow::Answer(status, text)) => match text {
                Some(text) => {
                    status.is_redirect()
                        && text.is_constant()
                        && !text.with_placeholders("").starts_with('/')
                }
                None => *status >= Status::MOVED,
            },
            Action::Edit(edit) if edit.needs_response() => true,
            Action::Edit(
                Edit::SetRequestHeader(_, value)
                | Edit::AddRequestHeader(_, value)
                | Edit::SetClientHeader(_, value)
                | Edit::SetResponseHeader(_, value)
                | Edit::AddResponseHeader { value, .. },
            ) => value.is_constant(),
            Action::Edit(
                Edit::RemoveResponseHeadersStarting(_)
                | Edit::DefaultType(_)
                | Edit::RelativeRedirects,
            ) => true,
            _ => false,
        };
        let all =
            self.steps().all(|step| step.when.is_none() && step.actions.iter().all(is_constant));
        all.then(|| self.run(&Request::get([0; 4].into(), b"/")))
    }

    pub fn run(&self, request: &Request) -> Effects {
        Run::of_script(self, request.clone()).effects()
    }
}

impl Run {
    /// What is to be done to the request, and to whatever response it gets.
    pub fn effects(&self) -> Effects {
        let mut effects = Effects { target: self.scope.rewritten.clone(), ..Effects::default() };
        let waits_for_auth =
            |edit: &Edit| matches!(edit, Edit::AddResponseHeader { .. }) && self.reads_auth(edit);
        for edit in
            self.effective_edits().filter(|edit| !self.is_late(edit) && !waits_for_auth(edit))
        {
            edit.apply(&self.scope, &mut effects);
        }
        let mut deferred = Effects::default();
        for edit in
            self.effective_edits().filter(|edit| self.is_late(edit) && !edit.needs_response())
        {
            edit.apply(&self.scope, &mut deferred);
        }
        effects.unrelayed = deferred.response;
        effects.answer = self.answer.clone().map(|answer| self.finished(answer)).or(effects.answer);
        if let Some(Answer { body: Some(_), .. }) = &effects.answer {
            self.give_type(&mut effects);
        }
        self.scope.checked(effects).unwrap_or_else(|error| Effects::answering(error.into()))
    }

    /// Sets the variables that come from the auth service's response, and returns the edits that this changes.
    pub fn take_auth(&mut self, response: &Response) -> Effects {
        let assignments = Vec::from_iter(self.edits().filter_map(|(_, edit)| match edit {
            Edit::FromAuth(name, text) => Some((name.clone(), text.clone())),
            _ => None,
        }));
        if assignments.is_empty() {
            return Effects::default();
        }
        let before = self.effects();
        self.scope.response = Some(response.clone());
        for (name, text) in assignments {
            let value = text.expand(&self.scope);
            self.scope.assign(&name, value);
        }
        self.scope.response = None;
        let mut after = Effects::default();
        for edit in self.effective_edits().filter(|edit| !self.is_late(edit)) {
            edit.apply(&self.scope, &mut after);
        }
        Effects {
            request: after.request.without(&before.request),
            response: after.response.without(&before.response),
            ..Effects::default()
        }
    }

    /// These come after the flow, so a condition sees what the client really sent.
    pub(super) fn edit_client_headers(&mut self) {
        let edits = self.edits().map(|(_, edit)| edit);
        let edits = Vec::from_iter(edits.filter(|it| it.is_of_client()).cloned());
        for edit in edits {
            let changes = match edit {
                Edit::SetClientHeader(name, value) => vec![(name, value.header(&self.scope))],
                Edit::ReplaceClientHeader(name, value)
                    if self.scope.request.client_headers().any(|(it, _)| it == name.as_str()) =>
                {
                    vec![(name, value.header(&self.scope))]
                }
                Edit::RemoveClientHeadersStarting(start) => {
                    let names = self.scope.request.client_headers().map(|(name, _)| name);
                    let names =
                        names.filter(|name| name.starts_with(start.as_str()) && *name != "host");
                    names.filter_map(|name| Some((name.parse().ok()?, Vec::new()))).collect()
                }
                _ => Vec::new(),
            };
            for (name, value) in changes {
                self.scope.request.set_client_header(name.as_str(), value.clone());
                self.scope.client_edits.push((name, value));
            }
        }
    }

    /// As in nginx, the headers that a step with a condition adds displace those that other steps add.
    pub(super) fn effective_edits(&self) -> impl Iterator<Item = &Edit> {
        let adds = |edit: &Edit| matches!(edit, Edit::AddResponseHeader { .. });
        let displaced = self.edits().any(|(conditional, edit)| conditional && adds(edit));
        let kept = self
            .edits()
            .filter(move |(conditional, edit)| *conditional || !displaced || !adds(edit));
        let (of_client, others): (Vec<_>, Vec<_>) =
            kept.map(|(_, edit)| edit).partition(|edit| edit.is_of_client());
        // What is set for the backend outranks what the client is taken to have sent.
        of_client.into_iter().chain(others)
    }

    /// Whether the edit must wait for the response. All edits of one header do if one does, to keep their order.
    pub(super) fn is_late(&self, edit: &Edit) -> bool {
        let has_late_sibling = |name| {
            self.edits().any(|(_, it)| it.needs_response() && it.response_header() == Some(name))
        };
        edit.needs_response()
            || (self.answer.is_none() && edit.response_header().is_some_and(has_late_sibling))
    }

    fn reads_auth(&self, edit: &Edit) -> bool {
        let is_from_auth = |variable: &Variable| {
            self.edits().any(|(_, it)| matches!((it, variable), (Edit::FromAuth(a, _), Variable::Own(b)) if a == b))
        };
        edit.texts().into_iter().flat_map(Text::variables).any(is_from_auth)
    }

    fn finished(&self, answer: Answer) -> Answer {
        let is_relative = self.edits().any(|(_, edit)| *edit == Edit::RelativeRedirects);
        let complete =
            |location| if is_relative { location } else { self.scope.absolute(location) };
        Answer { location: answer.location.map(complete), ..answer }
    }

    fn give_type(&self, effects: &mut Effects) {
        let name = HeaderName::known("content-type");
        let defaults = self.edits().filter_map(|(_, edit)| match edit {
            Edit::DefaultType(media_type) => Some(media_type.as_str()),
            _ => None,
        });
        let found =
            self.scope.path().and_then(|path| media_types::of_path(&path)).or(defaults.last());
        let is_set = effects.response.set.iter().any(|(other, _)| *other == name);
        if let Some(media_type) = found.filter(|_| !is_set) {
            effects.response.put(&name, media_type.into());
        }
    }
}

impl Edit {
    fn is_of_client(&self) -> bool {
        matches!(
            self,
            Self::SetClientHeader(..)
                | Self::ReplaceClientHeader(..)
                | Self::RemoveClientHeadersStarting(_)
        )
    }

    pub(super) fn apply(&self, scope: &Scope, effects: &mut Effects) {
        let response = &mut effects.response;
        match self {
            Self::SetRequestHeader(name, value) => effects.request.put(name, value.header(scope)),
            Self::AddRequestHeader(name, value) => {
                effects.request.add.push((name.clone(), value.header(scope)));
            }
            Self::SetClientHeader(name, _)
            | Self::ReplaceClientHeader(name, _)
            | Self::RemoveClientHeadersStarting(name) => {
                let concerned = scope
                    .client_edits
                    .iter()
                    .filter(|(it, _)| it.as_str().starts_with(name.as_str()));
                for (name, value) in concerned {
                    // Removing the client's copy leaves the one that the proxy sets.
                    if !value.is_empty() || !Request::SET_BY_PROXY.contains(&name.as_str()) {
                        effects.request.put(name, value.clone());
                    }
                }
            }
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
                let date = match *seconds {
                    Self::EXPIRE_NEVER => "Thu, 31 Dec 2037 23:55:55 GMT".into(),
                    Self::EXPIRE_AT_EPOCH => "Thu, 01 Jan 1970 00:00:01 GMT".into(),
                    _ => Text::from(Variable::HttpDate(*seconds)).header(scope),
                };
                response.set_unless_failed = vec![
                    (HeaderName::known("expires"), date),
                    (HeaderName::known("cache-control"), control.into()),
                ];
            }
            Self::HashBy(key) => effects.hash_key = Some(key.header(scope)),
            Self::Canary(chosen) => effects.canary = effects.canary.or(Some(*chosen)),
            Self::Restrict { except, access } => {
                let is_exempt = except.iter().any(|method| **method == scope.request.method);
                if !is_exempt && access.rule_for(scope.request.client) == Some(AccessRule::Deny) {
                    effects.answer = Some(Answer::bare(Status::FORBIDDEN));
                }
            }
            Self::DefaultType(_)
            | Self::RelativeRedirects
            | Self::FromAuth(..)
            | Self::OnlyFor { .. }
            | Self::Response(_) => {}
        }
    }

    /// For [`Self::Expire`]: ten years, and the fixed date that nginx gives with them.
    pub const EXPIRE_NEVER: i64 = 315_360_000;
    pub const EXPIRE_AT_EPOCH: i64 = i64::MIN;
}
