//! What one Ingress's annotations ask for, with their Secrets, ConfigMaps and defaults filled in.
//! It is worked out once for the Ingress, however many hosts and paths that has.

mod access;
mod auth;
mod backend;
mod host;
mod references;
mod script;

use std::sync::Arc;

use hawser_model::script::{Part, Text};
use hawser_model::{BackendMode, Name, Policy, Shared};

use crate::annotations::{Annotations, closes_host, consequence};
use crate::cluster::{Reader, Waiting};
use crate::globals::Globals;
use crate::objects::Ingress;
use crate::snippet::{self, Context, Snippet};
use crate::table::annotations::{self, *};
use crate::table::{Entry, Key, Trait, Values, settings};
use crate::values::{Source, Type};
use crate::{Reason, Subject};
pub use backend::CanaryRule;
pub use host::{Answering, Clients, HostIntent, Server};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Intent {
    /// Something that protects its routes cannot be applied.
    pub closed: bool,
    /// Without what depends on the host or the path.
    pub policy: Policy,
    /// The policy of a route for which nothing does, so that all such routes share it.
    pub usual: Option<Shared<Policy>>,
    /// The operator's steps, and then the Ingress's own.
    pub steps: [Part; 3],
    /// Every request gets a redirect, so the Service is never asked.
    pub redirects: bool,
    pub rewrite: Option<Rewriting>,
    /// Its steps read `$service_name` and the like.
    pub reads_route: bool,
    /// `Some` if it says so itself, and otherwise the host's TLS decides.
    pub https_only: Option<bool>,
    pub mode: Shared<BackendMode>,
    /// For requests that arrive over TLS, where that differs.
    pub tls_mode: Option<Shared<BackendMode>>,
    pub cookie_has_path: bool,
    pub canary: Option<CanaryRule>,
    pub host: HostIntent,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rewriting {
    pub written: String,
    pub target: Text,
    pub forwarded_prefix: Option<Text>,
}

struct Builder<'a, 'r> {
    reader: &'r mut Reader<'a>,
    globals: &'a Globals,
    annotations: &'a Annotations,
    subject: &'a Subject,
    namespace: Option<&'a Name>,
    closed: bool,
    closes_host: bool,
}

/// Without an Ingress, this is the intent of all those that have no annotation.
pub fn translate<'a>(
    reader: &mut Reader<'a>,
    ingress: Option<&'a Ingress>,
) -> Result<Arc<Intent>, Waiting> {
    static NONE: Annotations = Annotations::NONE;
    let annotations = ingress.map_or(&NONE, |ingress| &ingress.annotations);
    let broken = || annotations::entries().filter(|entry| annotations.broken.contains(&entry.name));
    let builder = Builder {
        globals: reader.globals(),
        reader,
        annotations,
        subject: ingress.map_or(&Subject::CommandLine, |ingress| &ingress.subject),
        namespace: ingress.map(|ingress| &ingress.key.namespace),
        closed: broken().next().is_some(),
        closes_host: broken().any(closes_host),
    };
    builder.build().map(Arc::new)
}

impl<'a> Builder<'a, '_> {
    fn build(mut self) -> Result<Intent, Waiting> {
        let server = self.snippet(SERVER_SNIPPET, Context::Server, &self.globals.server.variables);
        let inherited = [&self.globals.location, &self.globals.server, &server]
            .map(|it| it.variables.clone())
            .concat();
        let snippet = self.snippet(CONFIGURATION_SNIPPET, Context::Route, &inherited);
        let mut policy = self.bodies_and_timeouts([&snippet, &self.globals.location]);
        policy.access = self.access(&snippet);
        policy.limits = self.limits();
        policy.cors = self.cors();
        policy.auth = self.auth(&snippet)?;
        policy.mirror = self.mirror();
        let (mode, tls_mode) = self.backend(&mut policy)?;
        let own_steps = self.steps(&policy, snippet)?;
        let steps = [
            self.globals.steps.clone(),
            self.located(self.globals.location.steps.clone()),
            own_steps,
        ];
        let usual =
            Policy { script: hawser_model::script::Script::join(steps.clone()), ..policy.clone() }
                .share();
        let host = self.host(server)?;
        Ok(Intent {
            closed: self.closed,
            usual,
            policy,
            steps,
            redirects: self.redirect().is_some(),
            rewrite: self.rewriting(),
            reads_route: self.reads_route(),
            https_only: if self.is(FORCE_SSL_REDIRECT) {
                Some(true)
            } else {
                Some(false).filter(|_| !self.is(SSL_REDIRECT))
            },
            mode,
            tls_mode,
            cookie_has_path: self.own().raw(&SESSION_COOKIE_PATH).is_some(),
            canary: self.annotations.is_canary().then(|| self.canary()),
            host,
        })
    }

    fn own(&self) -> &'a Values {
        &self.annotations.values
    }

    /// Its own value, else the ConfigMap's, else the table's.
    fn get<T: Type>(&self, key: Key<T>) -> Option<T::Value> {
        let is_global = key.0.has(Trait::Global) && self.own().raw(&key).is_none();
        if is_global { self.globals.values.get(key) } else { self.own().get(key) }
    }

    fn is<T: Type<Value = bool>>(&self, key: Key<T>) -> bool {
        self.get(key).unwrap_or_default()
    }

    fn report(&mut self, reason: Reason, entry: &Entry, message: String) {
        self.reader.problems.push(self.subject.problem(
            reason,
            self.annotations.field(entry),
            message,
        ));
    }

    fn close(&mut self, entry: &Entry, cause: impl std::fmt::Display, remedy: &str) {
        self.closed = true;
        self.closes_host |= closes_host(entry);
        self.report(
            Reason::RouteClosed,
            entry,
            format!("{cause}, so {}: {remedy}", consequence(entry)),
        );
    }

    fn snippet(&mut self, key: Key<Source>, context: Context, inherited: &[String]) -> Snippet {
        let Some(source) = self.own().raw(&key) else { return Snippet::default() };
        if !self.globals.values.is(settings::ALLOW_SNIPPET_ANNOTATIONS) {
            self.close(
                key.0,
                "the ConfigMap's allow-snippet-annotations is false",
                "use annotations in its place",
            );
            return Snippet::default();
        }
        let snippet = snippet::translate(source, context, inherited).unwrap_or_else(|remedy| {
            self.close(key.0, "the snippet cannot be translated", &remedy);
            Snippet::default()
        });
        if let Some(first) = snippet.dropped.first() {
            let message = format!(
                "{first} and any like it have no effect, while the rest applies; remove them"
            );
            self.report(Reason::UnsupportedAnnotation, key.0, message);
        }
        snippet
    }

    /// What the settings say already is left unset, so that plain routes need no policy.
    fn bodies_and_timeouts(&mut self, snippets: [&Snippet; 2]) -> Policy {
        let (own, settings) = (self.own(), &self.globals.settings);
        let (read, send) = (own.own(PROXY_READ_TIMEOUT), own.own(PROXY_SEND_TIMEOUT));
        let idle = read.or(send.and(Some(settings.timeouts.backend))).max(send);
        let room = own.own(PROXY_BUFFER_SIZE).map(crate::values::scalars::header_room);
        if room.is_some_and(|room| room > settings.most_header_room.max(settings.header_room)) {
            let message = format!(
                "headers get {} KiB, the limit of the ConfigMap's max-header-buffer-size; ask for no more",
                settings.most_header_room >> 10
            );
            self.report(Reason::InvalidAnnotation, PROXY_BUFFER_SIZE.0, message);
        }
        let mut policy = Policy {
            header_room: room.filter(|room| *room > settings.header_room),
            body_limit: own.own(PROXY_BODY_SIZE),
            stream_body: !self.is(PROXY_REQUEST_BUFFERING),
            connect_timeout: own.own(PROXY_CONNECT_TIMEOUT),
            idle_timeout: idle,
            redirect_with_port: self.is(USE_PORT_IN_REDIRECTS),
            unlogged: !self.is(ENABLE_ACCESS_LOG),
            ..Policy::default()
        };
        snippets.into_iter().for_each(|snippet| inherit(&mut policy, snippet));
        policy
    }
}

/// Takes a snippet's limits where the policy has none.
pub fn inherit(policy: &mut Policy, snippet: &Snippet) {
    policy.header_limit =
        policy.header_limit.max(snippet.header_limit.filter(|limit| *limit > 8 << 10));
    policy.header_room = policy.header_room.max(snippet.header_room);
    policy.body_limit = policy.body_limit.or(snippet.body_limit);
    policy.idle_timeout = policy.idle_timeout.or(snippet.idle_timeout);
    policy.connect_timeout = policy.connect_timeout.or(snippet.connect_timeout);
    policy.unlogged |= snippet.unlogged;
}
