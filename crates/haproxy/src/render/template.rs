use std::error::Error;

use hawser_model::Model;
use tera::{Context, Tera};

use super::context::LoadContext;
use super::data;
use super::variables::Variables;
use crate::encoding::{self, File};
use crate::options::Options;

const MAIN: &str = "haproxy.cfg.tera";

macro_rules! built_in {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!(concat!("../../templates/", $name)))),*] };
}

pub struct Template {
    tera: Tera,
    allows_early_exits: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct TemplateError(String);

impl From<tera::Error> for TemplateError {
    fn from(error: tera::Error) -> Self {
        let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
        let text = causes.map(ToString::to_string).collect::<Vec<_>>().join(": ");
        Self(text.split_whitespace().collect::<Vec<_>>().join(" "))
    }
}

impl Template {
    /// Each template with its name.
    pub(crate) const BUILT_IN: &[(&str, &str)] = &built_in![
        "haproxy.cfg.tera",
        "parts/backends.tera",
        "parts/client-address.tera",
        "parts/defaults.tera",
        "parts/dispatch.tera",
        "parts/exit-requests.tera",
        "parts/forwarding.tera",
        "parts/frontend-options.tera",
        "parts/gateway/alternatives.tera",
        "parts/gateway/backends.tera",
        "parts/gateway/connections.tera",
        "parts/gateway/filters.tera",
        "parts/gateway/forward.tera",
        "parts/gateway/frontend.tera",
        "parts/gateway/routing.tera",
        "parts/gateway/server-name.tera",
        "parts/gateway/socket.tera",
        "parts/gateway/split.tera",
        "parts/global.tera",
        "parts/handover.tera",
        "parts/hops.tera",
        "parts/http3.tera",
        "parts/irregular-requests.tera",
        "parts/join-header.tera",
        "parts/lanes.tera",
        "parts/listeners.tera",
        "parts/log-details.tera",
        "parts/normalising.tera",
        "parts/patterns.tera",
        "parts/plain-requests.tera",
        "parts/policy.tera",
        "parts/policy/access.tera",
        "parts/policy/affinity-cookie.tera",
        "parts/policy/balancing.tera",
        "parts/policy/checks.tera",
        "parts/policy/client-certificates.tera",
        "parts/policy/conditions.tera",
        "parts/policy/cors.tera",
        "parts/policy/edits.tera",
        "parts/policy/error-pages.tera",
        "parts/policy/https-redirect.tera",
        "parts/policy/limits.tera",
        "parts/policy/lookup.tera",
        "parts/policy/mirror.tera",
        "parts/policy/new-path.tera",
        "parts/policy/relay.tera",
        "parts/policy/reroute.tera",
        "parts/policy/responses.tera",
        "parts/policy/script.tera",
        "parts/policy/short-pass.tera",
        "parts/profile.tera",
        "parts/proxy-protocol.tera",
        "parts/request-checks.tera",
        "parts/request-share.tera",
        "parts/routing.tera",
        "parts/shortcuts.tera",
        "parts/simple-routes.tera",
        "parts/tcp.tera",
        "parts/tracing/client.tera",
        "parts/tracing/headers.tera",
        "parts/tracing/route.tera",
        "parts/tracing/span.tera",
        "parts/tracing/start.tera",
    ];

    /// An operator's own template replaces the main one, and may include the built-in parts.
    pub fn new(own: Option<&str>) -> Result<Self, TemplateError> {
        let mut tera = Tera::new();
        tera.add_raw_templates(
            Self::BUILT_IN
                .iter()
                .map(|&(name, text)| (name, own.filter(|_| name == MAIN).unwrap_or(text))),
        )?;
        Ok(Self { tera, allows_early_exits: own.is_none_or(has_no_rules_among_policies) })
    }

    pub fn render(
        &self,
        options: &Options,
        context: LoadContext,
        model: &Model,
    ) -> Result<Vec<File>, TemplateError> {
        let mut variables = Context::from_serialize(&Variables::new(options, context, model))?;
        variables.insert("early_exits", &self.allows_early_exits);
        // HAProxy refuses a file whose last line is unfinished.
        let config = self.tera.render(MAIN, &variables)? + "\n";
        let mut files = vec![
            File::new(encoding::CONFIG, config),
            File::new(encoding::AGENT_CONFIG, include_str!("../../templates/agent.cfg").to_owned()),
        ];
        files.extend(data::files(model, options.gateway.is_some()));
        if let Some(options) = options.gateway {
            files.extend(
                super::gateway::files(options, model)
                    .map_err(|it| TemplateError(it.to_string()))?,
            );
        }
        if model.settings.tls.session_tickets {
            files.push(File::new(encoding::TICKET_KEYS, context.ticket_keys.file()));
        }
        Ok(files)
    }
}

/// An operator's rules between these parts must go on meeting every route that has a policy.
fn has_no_rules_among_policies(main: &str) -> bool {
    let parts = ["simple-routes", "patterns", "policy", "dispatch", "tcp"];
    let unbroken = parts.map(|part| format!("{{%include\"parts/{part}.tera\"%}}")).concat();
    String::from_iter(main.split_whitespace()).contains(&unbroken)
}
