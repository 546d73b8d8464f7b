//! What an object asks of its hosts as a whole. Whether it gets that is for each host to decide.

use hawser_model::policy::{Access, ClientCheck};
use hawser_model::script::{Condition, Flow, Status, Step, StepGroup, Test, Text, Variable};
use hawser_model::{CaBundle, Ciphers, Fact, Shared};
use hawser_nginx::catalogue::annotations::*;
use hawser_nginx::snippet::{LocationMatch, Snippet};

use super::access;
use super::builder::Builder;
use crate::engine::Waiting;
use crate::report::Reason;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HostPolicy {
    /// Something that protects the whole host cannot be applied.
    pub closed: bool,
    pub use_regex: bool,
    pub client_auth: Option<ClientAuth>,
    pub server: Option<ServerSnippet>,
    /// The operator's server snippet.
    pub global_server: Option<ServerSnippet>,
    pub ciphers: Option<Ciphers>,
    pub passthrough: bool,
    pub app_root: Option<StepGroup>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClientAuth {
    pub ca: Shared<CaBundle>,
    pub check: ClientCheck,
    pub steps: StepGroup,
}

/// A server snippet, in parts that its routes can share.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServerSnippet {
    pub protects: bool,
    pub steps: StepGroup,
    pub access: Option<Shared<Access>>,
    pub locations: Vec<ServerLocation>,
    /// What is left of the snippet: its sizes, timeouts and source ranges.
    pub limits: Snippet,
}

/// A `location` of a server snippet, which only answers or denies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServerLocation {
    pub rule: LocationMatch,
    pub label: hawser_model::UrlPath,
    pub steps: StepGroup,
    pub access: Option<Shared<Access>>,
}

impl Builder<'_, '_> {
    pub(super) fn host(&mut self, server: Snippet) -> Result<HostPolicy, Waiting> {
        let passthrough = self.is(SSL_PASSTHROUGH) && self.reader.options.passthrough;
        if self.is(SSL_PASSTHROUGH) && !passthrough {
            let message = "it has no effect, and Hawser ends TLS itself; start Hawser with --enable-ssl-passthrough".to_owned();
            self.report(Reason::UnsupportedAnnotation, SSL_PASSTHROUGH.entry, message);
        }
        let app_root = self.get(APP_ROOT).map(|path| {
            let origin =
                Text::from(Variable::Scheme).then("://").and(Variable::Header("host".into()));
            let location =
                if self.is(RELATIVE_REDIRECTS) { path } else { Text([origin.0, path.0].concat()) };
            self.share_steps(vec![Step::always(Flow::Answer(Status::FOUND, Some(location)))])
        });
        Ok(HostPolicy {
            client_auth: self.client_auth()?,
            closed: self.closes_host,
            use_regex: self.is(USE_REGEX),
            server: self.own().text(SERVER_SNIPPET.entry).map(|_| self.server(server)),
            global_server: (self.namespace.is_none() && self.config.server != Snippet::default())
                .then(|| self.server(self.config.server.clone())),
            ciphers: self.own().own(SSL_CIPHERS),
            passthrough,
            app_root,
        })
    }

    fn server(&self, mut snippet: Snippet) -> ServerSnippet {
        let protects = snippet.protects();
        let locations =
            std::mem::take(&mut snippet.locations).into_iter().map(|location| ServerLocation {
                rule: location.rule,
                label: location.label,
                steps: self.share_steps(location.steps),
                access: access::share(location.access),
            });
        ServerSnippet {
            protects,
            locations: locations.collect(),
            steps: self.share_steps(std::mem::take(&mut snippet.steps)),
            access: access::share(snippet.access.clone()),
            limits: Snippet {
                variables: Vec::new(),
                dropped: Vec::new(),
                warnings: Vec::new(),
                ..snippet
            },
        }
    }

    fn client_auth(&mut self) -> Result<Option<ClientAuth>, Waiting> {
        let Some(verification) = self.get(AUTH_TLS_VERIFY_CLIENT).flatten() else {
            return Ok(None);
        };
        let remedy = "put the PEM certificates of the clients' CA in its ca.crt";
        let Some(ca) = self.secret(AUTH_TLS_SECRET, remedy, |secret| secret.ca.as_ref())? else {
            if !self.closed && self.own().has(AUTH_TLS_MATCH_CN) {
                self.close(
                    AUTH_TLS_MATCH_CN.entry,
                    "no CA vouches for a subject",
                    "name one in auth-tls-secret",
                );
            }
            return Ok(None);
        };
        let match_subject = self.get(AUTH_TLS_MATCH_CN).map(|pattern| Step {
            when: Some(Condition {
                subject: Variable::Fact(Fact::Subject).into(),
                test: Test::Matches(pattern),
                negated: true,
            }),
            actions: vec![Flow::Answer(Status::FORBIDDEN, None).into()],
        });
        let check = ClientCheck {
            ca: ca.digest(),
            verification,
            pass_certificate: self.is(AUTH_TLS_PASS_CERTIFICATE_TO_UPSTREAM),
            error_page: self.get(AUTH_TLS_ERROR_PAGE),
        };
        Ok(Some(ClientAuth {
            ca: ca.clone(),
            check,
            steps: Shared::new(Vec::from_iter(match_subject)),
        }))
    }
}
