//! Redirects, rewrites and header edits, as steps.

use hawser_model::script::{Action, Edit, Flow, Script, Step, StepGroup, Text, Variable};
use hawser_model::{Case, HeaderName, Pattern, Policy, Shared, UrlPath};
use hawser_nginx::catalogue::annotations::*;
use hawser_nginx::catalogue::settings;
use hawser_nginx::snippet::Snippet;

use super::builder::Builder;
use crate::config_map::GlobalConfig;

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
        custom_headers: Vec<(HeaderName, Text)>,
        snippet: Snippet,
    ) -> StepGroup {
        let set_request = |name, value| Step::always(Edit::SetRequestHeader(name, value));
        let mut steps = Vec::new();
        if let Some(auth) = &policy.auth {
            // These are removed even where an allowed address lets the request pass without auth,
            // so that a client cannot forge them.
            let password = auth.basic.as_ref().map(|_| HeaderName::known("authorization"));
            let identity =
                auth.external.iter().flat_map(|external| external.forwarded_headers.clone());
            steps.extend(
                password.into_iter().chain(identity).map(|name| set_request(name, Text::default())),
            );
        }
        steps.extend(
            self.get(UPSTREAM_VHOST).map(|host| set_request(HeaderName::known("host"), host)),
        );
        let allowed =
            self.config.values.get(settings::GLOBAL_ALLOWED_RESPONSE_HEADERS).unwrap_or_default();
        for (name, value) in custom_headers {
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
        // The variables that an auth snippet takes from the answer belong to the whole request.
        let of_auth = policy.auth.iter().flat_map(|auth| &auth.external).flat_map(|it| &it.script);
        let from_auth = of_auth.flat_map(|script| script.steps()).flat_map(Step::edits);
        steps.extend(
            from_auth.filter(|it| matches!(it, Edit::FromAuth(..))).cloned().map(Step::always),
        );
        steps.extend(self.variable_redirect().map(Step::always));
        steps.extend(snippet.steps);
        steps.extend(self.redirect().map(Step::always));
        self.share_steps(steps)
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

    /// Finishes a group of steps, whose redirects stay relative if the object asks for that.
    pub(super) fn share_steps(&self, mut steps: Vec<Step>) -> StepGroup {
        let has_flow =
            steps.iter().flat_map(|step| &step.actions).any(|it| matches!(it, Action::Flow(_)));
        steps.extend(
            (has_flow && self.is(RELATIVE_REDIRECTS))
                .then(|| Step::always(Edit::RelativeRedirects)),
        );
        Shared::new(steps)
    }
}

/// Gives the policy its script: these steps, with what the ConfigMap adds to every route.
pub fn assemble(
    config: &GlobalConfig,
    policy: &mut Policy,
    mut host: Vec<StepGroup>,
    route: Vec<StepGroup>,
) {
    // As in nginx, any `add_header` of a host or a route displaces those of the `http` block.
    let unconditional =
        host.iter().chain(&route).flat_map(|group| group.iter()).filter(|step| step.when.is_none());
    let adds_own =
        unconditional.flat_map(Step::edits).any(|it| matches!(it, Edit::AddResponseHeader { .. }));
    host.insert(0, config.steps.clone());
    let route =
        (!adds_own).then(|| config.default_headers.clone()).into_iter().chain(route).collect();
    let mut script = Script { host, route, definitions: None };
    policy.script = script.clone().share();
    // Only a route that reads a table pays for having them.
    let is_defined = |variable: &Variable| {
        config
            .definitions
            .iter()
            .any(|it| matches!(variable, Variable::Own(name) if *name == it.name))
    };
    if !config.definitions.is_empty() && policy.variables().any(is_defined) {
        script.definitions = Some(config.definitions.clone());
        policy.script = script.share();
    }
}

/// The names of a path's groups, if it is a pattern that has any.
pub fn group_names(path: &UrlPath) -> Vec<String> {
    let pattern =
        path.as_str().contains("(?").then(|| Pattern::at_start(path.as_str(), Case::Ignored).ok());
    pattern.iter().flatten().flat_map(Pattern::group_names).map(|(_, name)| name.clone()).collect()
}
