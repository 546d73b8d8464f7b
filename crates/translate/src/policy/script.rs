//! Redirects, rewrites and header edits, as steps.

use hawser_model::script::{Action, Edit, Flow, Step, StepGroup, Text, Variable};
use hawser_model::{HeaderName, Policy, Shared};
use hawser_nginx::catalogue::annotations::*;
use hawser_nginx::catalogue::settings;
use hawser_nginx::snippet::Snippet;
use hawser_nginx::values::variables::ROUTE_VARIABLES;

use super::builder::Builder;
use crate::engine::Waiting;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rewriting {
    /// The annotation's text.
    pub written: String,
    pub target: Text,
    pub forwarded_prefix: Option<Text>,
}

impl Builder<'_, '_> {
    pub(super) fn steps(
        &mut self,
        policy: &Policy,
        snippet: Snippet,
    ) -> Result<StepGroup, Waiting> {
        let set_request = |name, value| Step::always(Edit::SetRequestHeader(name, value));
        let mut steps = Vec::new();
        if let Some(auth) = &policy.auth {
            // These are removed even where an allowed address lets the request pass without auth,
            // so that a client cannot forge them.
            let password = auth.basic.as_ref().map(|_| HeaderName::known("authorization"));
            let identity = auth
                .external
                .iter()
                .flat_map(|external| &external.forwarded_headers)
                .map(|header| header.to.clone());
            steps.extend(
                password.into_iter().chain(identity).map(|name| set_request(name, Text::default())),
            );
        }
        steps.extend(
            self.get(UPSTREAM_VHOST).map(|host| set_request(HeaderName::known("host"), host)),
        );
        let allowed =
            self.config.values.get(settings::GLOBAL_ALLOWED_RESPONSE_HEADERS).unwrap_or_default();
        for (name, value) in self.header_map(CUSTOM_HEADERS, &[])? {
            if !allowed.contains(&name) {
                let remedy = "have it added to the ConfigMap's global-allowed-response-headers";
                self.close(
                    CUSTOM_HEADERS.entry,
                    format_args!("the header {name} is not allowed"),
                    remedy,
                );
            }
            steps.push(Step::always(Edit::SetResponseHeader(name, value)));
        }
        steps.extend(self.hash_step(policy.hashing));
        steps.extend(snippet.steps);
        steps.extend(self.redirect().map(Step::always));
        Ok(self.share_steps(steps))
    }

    pub(super) fn redirect(&self) -> Option<Flow> {
        let temporal = self.get(TEMPORAL_REDIRECT_CODE).zip(self.get(TEMPORAL_REDIRECT));
        let (status, location) = temporal
            .or_else(|| self.get(PERMANENT_REDIRECT_CODE).zip(self.get(PERMANENT_REDIRECT)))?;
        Some(Flow::Answer(status, Some(location)))
    }

    pub(super) fn rewriting(&self) -> Option<Rewriting> {
        Some(Rewriting {
            written: self.own().text(REWRITE_TARGET.entry)?.trim().to_owned(),
            target: self.get(REWRITE_TARGET)?,
            forwarded_prefix: self.get(X_FORWARDED_PREFIX),
        })
    }

    pub(super) fn reads_route(&self) -> bool {
        let of_operator = [
            self.config.values.text(settings::LOCATION_SNIPPET.entry),
            self.config.values.text(settings::SERVER_SNIPPET.entry),
        ];
        let mut texts = self.own().texts().chain(of_operator.into_iter().flatten());
        texts.any(|text| {
            text.contains('$') && ROUTE_VARIABLES.iter().any(|name| text.contains(name))
        })
    }

    /// Finishes a group of steps, whose redirects become absolute unless the object asks for
    /// relative ones.
    pub(super) fn share_steps(&self, steps: Vec<Step>) -> StepGroup {
        if self.is(RELATIVE_REDIRECTS) { Shared::new(steps) } else { absolute_locations(steps) }
    }
}

/// As nginx does, puts scheme and host before each redirect to a path.
fn absolute_locations(mut steps: Vec<Step>) -> StepGroup {
    for action in steps.iter_mut().flat_map(|step| &mut step.actions) {
        let location = match action {
            Action::Flow(Flow::Answer(status, Some(location))) if status.is_redirect() => location,
            Action::Flow(Flow::Rewrite { target, redirect: Some(_), .. }) => target,
            _ => continue,
        };
        if location.with_placeholders("_").starts_with('/') {
            let origin = Text::from(Variable::Header("x-forwarded-proto".into()))
                .then("://")
                .and(Variable::Host);
            location.0.splice(..0, origin.0);
        }
    }
    Shared::new(steps)
}
