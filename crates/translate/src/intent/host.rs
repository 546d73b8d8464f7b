//! What an Ingress asks of its hosts as a whole. Whether it gets that is for each host to decide.

use hawser_model::policy::{Access, ClientCheck};
use hawser_model::script::{Condition, Flow, Part, Status, Step, Test, Text, Variable};
use hawser_model::{Ciphers, Shared, Trust};

use super::{Builder, access};
use crate::Reason;
use crate::cluster::Waiting;
use crate::snippet::{Place, Snippet};
use crate::table::annotations::*;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HostIntent {
    /// Something that protects the whole host cannot be applied.
    pub closed: bool,
    pub use_regex: bool,
    pub clients: Option<Clients>,
    pub server: Option<Server>,
    /// The operator's server snippet.
    pub global_server: Option<Server>,
    pub ciphers: Option<Ciphers>,
    pub passthrough: bool,
    pub app_root: Option<Part>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clients {
    pub trust: Shared<Trust>,
    pub check: ClientCheck,
    pub steps: Part,
}

/// A server snippet, in parts that its routes can share.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Server {
    pub protects: bool,
    pub steps: Part,
    pub access: Option<Shared<Access>>,
    pub locations: Vec<Answering>,
    /// Only its limits and ranges are left.
    pub limits: Snippet,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answering {
    pub place: Place,
    pub label: hawser_model::UrlPath,
    pub steps: Part,
    pub access: Option<Shared<Access>>,
}

impl Builder<'_, '_> {
    pub(super) fn host(&mut self, server: Snippet) -> Result<HostIntent, Waiting> {
        let passthrough = self.is(SSL_PASSTHROUGH) && self.reader.options.passthrough;
        if self.is(SSL_PASSTHROUGH) && !passthrough {
            let message = "it has no effect, and Hawser ends TLS itself; start Hawser with --enable-ssl-passthrough".to_owned();
            self.report(Reason::UnsupportedAnnotation, SSL_PASSTHROUGH.0, message);
        }
        let app_root = self.get(APP_ROOT).map(|path| {
            let origin =
                Text::from(Variable::Scheme).then("://").and(Variable::Header("host".into()));
            let location =
                if self.is(RELATIVE_REDIRECTS) { path } else { Text([origin.0, path.0].concat()) };
            Shared::new(vec![Step::always(Flow::Answer(Status::FOUND, Some(location)))])
        });
        Ok(HostIntent {
            clients: self.clients()?,
            closed: self.closes_host,
            use_regex: self.is(USE_REGEX),
            server: self.own().raw(&SERVER_SNIPPET).map(|_| self.server(server)),
            global_server: (self.namespace.is_none() && self.globals.server != Snippet::default())
                .then(|| self.server(self.globals.server.clone())),
            ciphers: self.own().own(SSL_CIPHERS),
            passthrough,
            app_root,
        })
    }

    fn server(&self, mut snippet: Snippet) -> Server {
        let protects = snippet.protects();
        let locations =
            std::mem::take(&mut snippet.locations).into_iter().map(|location| Answering {
                place: location.place,
                label: location.label,
                steps: self.located(location.steps),
                access: access::share(location.access),
            });
        Server {
            protects,
            locations: locations.collect(),
            steps: self.located(std::mem::take(&mut snippet.steps)),
            access: access::share(snippet.access.clone()),
            limits: snippet,
        }
    }

    fn clients(&mut self) -> Result<Option<Clients>, Waiting> {
        let Some(demand) = self.get(AUTH_TLS_VERIFY_CLIENT).flatten() else { return Ok(None) };
        let remedy = "put the PEM certificates of the clients' CA in its ca.crt";
        let Some(trust) = self.secret(AUTH_TLS_SECRET, remedy, |secret| secret.trust.as_ref())?
        else {
            if !self.closed && self.own().raw(&AUTH_TLS_MATCH_CN).is_some() {
                self.close(
                    AUTH_TLS_MATCH_CN.0,
                    "no CA vouches for a subject",
                    "name one in auth-tls-secret",
                );
            }
            return Ok(None);
        };
        let match_subject = self.get(AUTH_TLS_MATCH_CN).map(|pattern| Step {
            when: Some(Condition {
                subject: Variable::ClientSubject.into(),
                test: Test::Matches(pattern),
                negated: true,
            }),
            actions: vec![Flow::Answer(Status::FORBIDDEN, None).into()],
        });
        let check = ClientCheck {
            demand,
            pass_certificate: self.is(AUTH_TLS_PASS_CERTIFICATE_TO_UPSTREAM),
            error_page: self.get(AUTH_TLS_ERROR_PAGE),
        };
        Ok(Some(Clients {
            trust: trust.clone(),
            check,
            steps: Shared::new(Vec::from_iter(match_subject)),
        }))
    }
}
