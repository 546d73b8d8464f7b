//! Redirects, rewrites and header edits, as steps.

use hawser_model::script::{Action, Edit, Flow, Part, Step, Text, Variable};
use hawser_model::{HeaderName, Policy, Shared};

use super::{Builder, Rewriting};
use crate::cluster::Waiting;
use crate::snippet::Snippet;
use crate::table::annotations::*;
use crate::table::settings;
use crate::values::variables::OF_ROUTE;

impl Builder<'_, '_> {
    pub(super) fn steps(&mut self, policy: &Policy, snippet: Snippet) -> Result<Part, Waiting> {
        let set_request = |name, value| Step::always(Edit::SetRequestHeader(name, value));
        let mut steps = Vec::new();
        if let Some(auth) = &policy.auth {
            // Removed even where an address lets the request pass unasked.
            let password = auth.basic.as_ref().map(|_| HeaderName::known("authorization"));
            let identity = auth
                .external
                .iter()
                .flat_map(|external| &external.passed_on)
                .map(|header| header.to.clone());
            steps.extend(
                password.into_iter().chain(identity).map(|name| set_request(name, Text::default())),
            );
        }
        steps.extend(
            self.get(UPSTREAM_VHOST).map(|host| set_request(HeaderName::known("host"), host)),
        );
        let allowed =
            self.globals.values.get(settings::GLOBAL_ALLOWED_RESPONSE_HEADERS).unwrap_or_default();
        for (name, value) in self.header_map(CUSTOM_HEADERS, &[])? {
            if !allowed.contains(&name) {
                let remedy = "have it added to the ConfigMap's global-allowed-response-headers";
                self.close(
                    CUSTOM_HEADERS.0,
                    format_args!("the header {name} is not allowed"),
                    remedy,
                );
            }
            steps.push(Step::always(Edit::SetResponseHeader(name, value)));
        }
        steps.extend(self.hash_step(policy.hashing));
        steps.extend(snippet.steps);
        steps.extend(self.redirect().map(Step::always));
        Ok(self.located(steps))
    }

    pub(super) fn redirect(&self) -> Option<Flow> {
        let temporal = self.get(TEMPORAL_REDIRECT_CODE).zip(self.get(TEMPORAL_REDIRECT));
        let (status, location) = temporal
            .or_else(|| self.get(PERMANENT_REDIRECT_CODE).zip(self.get(PERMANENT_REDIRECT)))?;
        Some(Flow::Answer(status, Some(location)))
    }

    pub(super) fn rewriting(&self) -> Option<Rewriting> {
        Some(Rewriting {
            written: self.own().raw(&REWRITE_TARGET)?.trim().to_owned(),
            target: self.get(REWRITE_TARGET)?,
            forwarded_prefix: self.get(X_FORWARDED_PREFIX),
        })
    }

    pub(super) fn reads_route(&self) -> bool {
        let of_operator = [
            self.globals.values.raw(&settings::LOCATION_SNIPPET),
            self.globals.values.raw(&settings::SERVER_SNIPPET),
        ];
        let mut texts =
            self.own().0.values().map(|raw| &**raw).chain(of_operator.into_iter().flatten());
        texts.any(|text| text.contains('$') && OF_ROUTE.iter().any(|name| text.contains(name)))
    }

    pub(super) fn located(&self, steps: Vec<Step>) -> Part {
        if self.is(RELATIVE_REDIRECTS) { Shared::new(steps) } else { absolute_locations(steps) }
    }
}

/// As nginx does, puts scheme and host before each redirect to a path.
fn absolute_locations(mut steps: Vec<Step>) -> Part {
    for action in steps.iter_mut().flat_map(|step| &mut step.actions) {
        let location = match action {
            Action::Flow(Flow::Answer(status, Some(location))) if status.is_redirect() => location,
            Action::Flow(Flow::Rewrite { target, redirect: Some(_), .. }) => target,
            _ => continue,
        };
        if location.outline("_").starts_with('/') {
            let origin = Text::from(Variable::Header("x-forwarded-proto".into()))
                .then("://")
                .and(Variable::Host);
            location.0.splice(..0, origin.0);
        }
    }
    Shared::new(steps)
}
