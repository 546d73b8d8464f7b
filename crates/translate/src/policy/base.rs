//! Puts the features together.

use std::sync::Arc;

use hawser_model::script::StepGroup;
use hawser_model::{BackendMode, Name, Policy, Shared};
use hawser_nginx::catalogue::annotations::{self, *};
use hawser_nginx::snippet::{self, Context, Snippet};
use hawser_nginx::values::variables::ROUTE_VARIABLES;

use super::annotations::{Annotations, closes_host};
use super::builder::Builder;
use super::canary::CanaryRule;
use super::host::HostPolicy;
use super::script::{Rewriting, assemble};
use super::sizes::inherit;
use crate::config_map::GlobalConfig;
use crate::engine::Waiting;
use crate::report::Subject;
use crate::resources::Reader;

/// What one object's annotations ask for, with their Secrets, ConfigMaps and defaults filled in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BasePolicy {
    /// Something that protects the object's routes cannot be applied.
    pub closed: bool,
    /// The policy without its script, and without what depends on the host or the path.
    pub policy: Policy,
    /// The finished policy of a route to which its host and path add nothing. All such routes share it.
    pub common: Option<Shared<Policy>>,
    /// The ConfigMap's location snippet, and the object's own steps.
    pub steps: [StepGroup; 2],
    /// A value of `custom-headers` has a variable.
    pub custom_headers_vary: bool,
    /// Every request gets a redirect, so the Service is never asked.
    pub redirects: bool,
    pub rewrite: Option<Rewriting>,

    /// `Some` if the annotations say so. Otherwise it depends on whether the host has TLS.
    pub https_only: Option<bool>,
    pub mode: Shared<BackendMode>,
    /// The mode for requests that arrive over TLS, where that differs.
    pub tls_mode: Option<Shared<BackendMode>>,
    pub cookie_has_path: bool,
    pub canary: Option<CanaryRule>,
    pub host: HostPolicy,
}

/// An object that has annotations.
#[derive(Clone)]
pub struct Annotated<'a> {
    pub annotations: &'a Annotations,
    pub subject: &'a Subject,
    pub namespace: &'a Name,
    /// The names of the groups in its paths.
    pub group_names: Vec<String>,
}

/// Without an object, this gives the policy of all objects that have no annotations.
pub fn translate<'a>(
    reader: &mut Reader<'a>,
    config: &'a GlobalConfig,
    object: Option<Annotated<'a>>,
) -> Result<Arc<BasePolicy>, Waiting> {
    static NONE: Annotations = Annotations::NONE;
    let object = object.as_ref();
    let annotations = object.map_or(&NONE, |object| object.annotations);
    let broken = || annotations::entries().filter(|entry| annotations.broken.contains(&entry.name));
    let builder = Builder {
        reader,
        config,
        annotations,
        values: annotations.values.clone(),
        variables: (config
            .variables
            .iter()
            .chain(object.iter().flat_map(|it| &it.group_names))
            .cloned())
        .chain(ROUTE_VARIABLES.map(str::to_owned))
        .collect(),
        subject: object.map_or(&Subject::CommandLine, |object| object.subject),
        namespace: object.map(|object| object.namespace),
        closed: broken().next().is_some(),
        closes_host: broken().any(closes_host),
    };
    builder.build().map(Arc::new)
}

impl Builder<'_, '_> {
    fn build(mut self) -> Result<BasePolicy, Waiting> {
        let config = self.config;
        let sources = [SERVER_SNIPPET, CONFIGURATION_SNIPPET, AUTH_SNIPPET]
            .map(|key| self.annotations.values.text(key.entry));
        self.variables.extend(sources.into_iter().flatten().flat_map(snippet::assigned));
        let server = self.snippet(SERVER_SNIPPET, Context::Server);
        let snippet = self.snippet(CONFIGURATION_SNIPPET, Context::Route);
        self.check_variables();
        let snippets = [&snippet, &config.location, &server, &config.server];
        snippets.iter().for_each(|it| self.values.fill_from(&it.annotations));

        let mut policy = self.policy(&snippet)?;
        inherit(&mut policy, &snippet);
        inherit(&mut policy, &config.location);
        let (mode, tls_mode) = self.backend_modes(&policy, &snippets)?;
        let custom_headers = self.header_map(CUSTOM_HEADERS)?;
        let custom_headers_vary = custom_headers.iter().any(|(_, value)| !value.is_constant());
        let steps = [
            self.share_steps(config.location.steps.clone()),
            self.steps(&policy, custom_headers, snippet),
        ];
        let mut common = policy.clone();
        assemble(config, &mut common, Vec::new(), steps.to_vec());
        let common = common.share();
        let host = self.host(server)?;
        Ok(BasePolicy {
            closed: self.closed,
            common,
            policy,
            steps,
            custom_headers_vary,
            redirects: self.redirect().is_some(),
            rewrite: self.rewriting(),

            https_only: self.https_only(),
            mode,
            tls_mode,
            cookie_has_path: self.own().has(SESSION_COOKIE_PATH),
            canary: self.annotations.is_canary().then(|| self.canary()),
            host,
        })
    }

    /// What the global settings say already is left unset, so that a plain route needs no policy.
    fn policy(&mut self, snippet: &Snippet) -> Result<Policy, Waiting> {
        let affinity = self.affinity();
        Ok(Policy {
            header_room: self.header_room(),
            body_limit: self.own().own(PROXY_BODY_SIZE),
            // A gRPC stream may wait for an answer before it ends.
            stream_body: !self.is(PROXY_REQUEST_BUFFERING) || self.speaks_grpc(),
            cors: self.cors(),
            redirect_with_port: self.is(USE_PORT_IN_REDIRECTS),
            fallback: self.fallback(),
            limits: self.limits(),
            access: self.access(snippet),
            auth: self.auth()?,
            mirror: self.mirror(),
            hashing: self.hashing().filter(|_| affinity.is_none()),
            affinity,
            connect_timeout: self.own().own(PROXY_CONNECT_TIMEOUT),
            idle_timeout: self.idle_timeout(),
            resend_any_method: self.resends_any_method(),
            close_backend_connection: self.is(CONNECTION_PROXY_HEADER),
            error_pages: self.error_pages(),
            replacements: self.replacements(),
            throttle: self.throttle(),
            tracing: self.tracing(),
            unlogged: !self.is(ENABLE_ACCESS_LOG),
            // Only snippets set this.
            header_limit: None,
            // Each route adds these, from its host, its path and its canary.
            client_check: None,
            reroute: None,
            script: None,
            filters: None,
            tls_backend: None,
            canary: None,
        })
    }

    fn https_only(&self) -> Option<bool> {
        if self.is(FORCE_SSL_REDIRECT) {
            Some(true)
        } else if self.is(SSL_REDIRECT) {
            None
        } else {
            Some(false)
        }
    }
}
