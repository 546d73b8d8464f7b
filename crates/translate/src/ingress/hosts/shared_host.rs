//! The Ingresses that share a host, and whose host-wide annotations count.
//!
//! A host belongs to the namespace of its oldest Ingress. Ingresses of other namespaces are guests,
//! which only add paths.

use hawser_model::policy::Access;
use hawser_model::script::StepGroup;
use hawser_model::{Ciphers, HostName, Name, QualifiedName, Shared, Target, TlsVersion};
use hawser_nginx::catalogue::{Entry, annotations as keys};

use super::member::Member;
use crate::engine::Waiting;
use crate::ingress::object::{Ingress, PathRule, Position};
use crate::ingress::store::View;
use crate::policy::{BasePolicy, ClientAuth, HostPolicy, ServerLocation, ServerSnippet};
use crate::report::{Field, Reason};
use crate::resources::Reader;

pub struct SharedHost<'a> {
    pub view: View<'a>,
    pub name: &'a HostName,
    /// Oldest first, without the canaries.
    pub members: Vec<Member<'a>>,
    canaries: Vec<Member<'a>>,
    /// The policy of routes that no Ingress asked for.
    pub plain: &'a BasePolicy,
    /// Whether every path is a pattern.
    pub use_regex: bool,
    pub client_auth: Option<&'a ClientAuth>,
    /// Those of the host's owner, oldest first.
    own_servers: Vec<(Member<'a>, &'a ServerSnippet)>,
    /// The ranges of the operator's server snippet, and then of the host's.
    pub access: Option<Shared<Access>>,
    pub ciphers: Option<&'a Ciphers>,
    pub passthrough: Option<Member<'a>>,
    pub app_root: Option<(Member<'a>, &'a StepGroup)>,
    /// Protection for the whole host cannot be applied, so all of its routes answer 503.
    pub closed: bool,
    /// The Ingresses that asked for some protection of the host and did not get it.
    unprotected: Vec<&'a QualifiedName>,
    /// The namespaces whose routes are redirected to HTTPS, where `None` means all. A guest cannot
    /// force the redirect on the owner.
    with_tls: Option<Vec<&'a Name>>,
}

impl<'a> SharedHost<'a> {
    pub fn gather(
        reader: &mut Reader,
        view: View<'a>,
        name: &'a HostName,
    ) -> Result<Self, Waiting> {
        let all = view.ingresses.members(name);
        let owner = all.iter().find(|it| !it.annotations.is_canary()).map(|it| &it.key.namespace);
        let (mut members, mut canaries) = (Vec::new(), Vec::new());
        for ingress in all {
            let is_guest =
                Some(&ingress.key.namespace) != owner && !view.config.cross_namespace_hosts;
            let member = Member { ingress, base: view.ingresses.policy(ingress)?, is_guest };
            if ingress.annotations.is_canary() {
                canaries.push(member);
            } else {
                members.push(member);
            }
        }
        let mut shared = Self {
            name,
            view,
            with_tls: with_tls(view, name, &members),
            use_regex: members.iter().any(|it| {
                !it.is_guest && it.ingress.paths(name).iter().any(|rule| it.wants_pattern(rule))
            }),
            closed: members.iter().any(|it| !it.is_guest && it.base.host.closed),
            members,
            canaries,
            plain: view.ingresses.plain_policy()?,
            client_auth: None,
            own_servers: Vec::new(),
            access: None,
            ciphers: None,
            passthrough: None,
            app_root: None,
            unprotected: Vec::new(),
        };
        shared.apply_host_annotations(reader);
        Ok(shared)
    }

    fn apply_host_annotations(&mut self, reader: &mut Reader) {
        self.client_auth = self
            .choose(reader, keys::AUTH_TLS_SECRET.entry, |it| it.client_auth.as_ref(), |_| true)
            .map(|(_, it)| it);
        self.gather_servers(reader);
        self.ciphers = self
            .choose(reader, keys::SSL_CIPHERS.entry, |it| it.ciphers.as_ref(), |_| false)
            .map(|(_, it)| it);
        self.app_root =
            self.choose(reader, keys::APP_ROOT.entry, |it| it.app_root.as_ref(), |_| false);
        self.passthrough = self
            .choose(
                reader,
                keys::SSL_PASSTHROUGH.entry,
                |it| it.passthrough.then_some(&true),
                |_| true,
            )
            .map(|(it, _)| it);
        for member in self.members.iter().filter(|member| self.closed && !member.base.closed) {
            let message = format!(
                "host {} answers 503, as protection that another Ingress asks for on it cannot be applied; mend that one",
                self.name
            );
            reader.problems.push(member.ingress.subject.problem(
                Reason::RouteClosed,
                Field::spec("rules"),
                message,
            ));
        }
        if let Some(member) = self
            .passthrough
            .filter(|it| it.base.policy.access.is_some() || it.base.policy.auth.is_some())
        {
            let message = "source ranges and auth do not apply to connections that are passed through; enforce them in the application";
            reader.problems.push(member.problem(
                Reason::UnsupportedAnnotation,
                keys::SSL_PASSTHROUGH.entry,
                message.to_owned(),
            ));
        }
    }

    /// All of the owner's server snippets apply, and each of them once.
    fn gather_servers(&mut self, reader: &mut Reader) {
        for member in self.members.iter().filter(|member| !member.is_guest) {
            let is_new =
                |server: &&ServerSnippet| self.own_servers.iter().all(|(_, other)| other != server);
            let server = member.base.host.server.as_ref().filter(is_new);
            self.own_servers.extend(server.map(|server| (*member, server)));
        }
        let applied = Vec::from_iter(self.own_servers.iter().map(|(_, server)| *server));
        // What is left was asked for by guests.
        let unapplied =
            |host: &'a HostPolicy| host.server.as_ref().filter(|it| !applied.contains(it));
        self.choose(reader, keys::SERVER_SNIPPET.entry, unapplied, |it| it.protects);

        // The operator's rules come first in each list, and a client must pass every list.
        let operators = self.plain.host.global_server.as_ref().filter(|it| it.access.is_some());
        let lists =
            Vec::from_iter(applied.iter().filter_map(|own| match (operators, &own.access) {
                (Some(operators), Some(_)) => Some(Shared::new(Access::first_match(
                    [&operators.limits.access[..], &own.limits.access].concat(),
                ))),
                (_, own) => own.clone(),
            }));
        self.access = match lists.as_slice() {
            [] => operators.and_then(|it| it.access.clone()),
            [only] => Some(only.clone()),
            several => {
                Some(Shared::new(Access::all_of(&Vec::from_iter(several.iter().map(|it| &**it)))))
            }
        };
    }

    /// What the server snippets' `ssl_protocols` leave of the versions that the settings allow. The last
    /// snippet that names any decides.
    pub fn tls_versions(&self) -> Option<(TlsVersion, TlsVersion)> {
        let (oldest, newest) =
            self.servers().filter_map(|(_, server)| server.limits.tls_versions).last()?;
        let allowed = self.view.config.settings.tls.versions;
        let within = |version: TlsVersion| version.max(allowed.0).min(allowed.1);
        Some((within(oldest), within(newest))).filter(|versions| *versions != allowed)
    }

    /// Whether another of the host's Services is given a cookie of this name.
    pub fn shares_cookie(&self, cookie: &hawser_model::HeaderValue, target: &Target) -> bool {
        let has_cookie = |member: &&Member| {
            member.base.policy.affinity.as_ref().is_some_and(|it| it.cookie == *cookie)
        };
        let mut rules = self
            .members
            .iter()
            .filter(has_cookie)
            .flat_map(|member| member.ingress.paths(self.name));
        rules.any(|rule| rule.target != *target)
    }

    /// Chooses the value that the owner's oldest Ingress gives a host-wide annotation. An Ingress
    /// that asked for another value gets a problem, and its routes close if its value would have
    /// protected them.
    fn choose<T: PartialEq>(
        &mut self,
        reader: &mut Reader,
        entry: &Entry,
        asked: impl Fn(&'a HostPolicy) -> Option<&'a T>,
        protects: impl Fn(&T) -> bool,
    ) -> Option<(Member<'a>, &'a T)> {
        let requests = Vec::from_iter(
            self.members.iter().filter_map(|member| Some((*member, asked(&member.base.host)?))),
        );
        // A handshake is matched by its name alone, and for passthrough by the whole of it.
        let needs_name = match entry.name {
            "ssl-passthrough" => self.name.is_catch_all() || self.name.is_wildcard(),
            "auth-tls-secret" | "ssl-ciphers" => self.name.is_catch_all(),
            _ => false,
        };
        let chosen = requests.iter().copied().find(|(member, _)| !member.is_guest && !needs_name);
        for (member, asked) in requests
            .into_iter()
            .filter(|(_, asked)| chosen.is_none_or(|(_, chosen)| chosen != *asked))
        {
            let (cause, remedy) = match (needs_name, member.is_guest) {
                (true, _) => ("needs a rule that names the host in full", "add one"),
                (_, true) => (
                    "belongs to another namespace",
                    "use a host of your own, or have allow-cross-namespace-hosts set in the ConfigMap",
                ),
                _ => ("takes it from an older Ingress", "give both the same value"),
            };
            let (reason, outcome) = if protects(asked) {
                (Reason::RouteClosed, ", so this Ingress's routes there answer 503")
            } else {
                (Reason::Conflict, "")
            };
            self.unprotected.extend(protects(asked).then_some(&member.ingress.key));
            reader.problems.push(member.problem(
                reason,
                entry,
                format!("it is not applied, as host {} {cause}{outcome}; {remedy}", self.name),
            ));
        }
        chosen
    }

    pub fn is_closed(&self, member: Member) -> bool {
        self.closed || member.base.closed || self.unprotected.contains(&&member.ingress.key)
    }

    pub fn has_tls_for(&self, ingress: &Ingress) -> bool {
        self.with_tls.as_ref().is_none_or(|namespaces| namespaces.contains(&&ingress.key.namespace))
    }

    /// A guest's `use-regex` makes only its own paths patterns.
    pub fn reads_as_pattern(&self, member: Member, rule: &PathRule) -> bool {
        self.use_regex || member.wants_pattern(rule)
    }

    /// The server snippets that apply: the operator's, and then the host's own.
    pub fn servers(&self) -> impl Iterator<Item = (Option<Member<'a>>, &'a ServerSnippet)> {
        let own = self.own_servers.iter().map(|(member, server)| (Some(*member), *server));
        self.plain.host.global_server.iter().map(|server| (None, server)).chain(own)
    }

    pub fn locations(&self) -> impl Iterator<Item = (&'a ServerLocation, Option<Member<'a>>)> {
        self.servers().flat_map(|(origin, server)| {
            server.locations.iter().map(move |location| (location, origin))
        })
    }

    /// The oldest canary for this path that has another Service or port.
    pub fn canary_for(&self, main: Member, rule: &PathRule) -> Option<(Member<'a>, &'a PathRule)> {
        let may_split = |canary: &&Member| {
            let is_neighbour = canary.ingress.key.namespace == main.ingress.key.namespace;
            !canary.base.closed && (is_neighbour || !(canary.is_guest || main.is_guest))
        };
        self.canaries.iter().filter(may_split).find_map(|canary| {
            let fits = |it: &&PathRule| {
                it.path == rule.path
                    && it.target != rule.target
                    && matches!(it.target, Target::Backend(_))
            };
            Some((*canary, canary.ingress.paths(self.name).iter().find(fits)?))
        })
    }

    pub fn report_lone_canaries(&self, reader: &mut Reader, paired: &[(&QualifiedName, Position)]) {
        for canary in self.canaries.iter().filter(|canary| !canary.base.closed) {
            let is_lone =
                |rule: &&PathRule| !paired.contains(&(&canary.ingress.key, rule.position));
            if let Some(rule) = canary.ingress.paths(self.name).iter().find(is_lone) {
                let message = format!(
                    "the canary gets no traffic for {} of host {}; it needs a main Ingress in its namespace with the same \
                     host, path and type, another Service, and no older canary",
                    rule.path, self.name
                );
                reader.problems.push(canary.problem(Reason::Conflict, keys::CANARY.entry, message));
            }
        }
    }
}

fn with_tls<'a>(view: View, name: &HostName, members: &[Member<'a>]) -> Option<Vec<&'a Name>> {
    let has_tls = |ingress: &&Ingress| !ingress.tls.is_empty();
    let ingresses = || members.iter().map(|member| member.ingress);
    let namespaces =
        Vec::from_iter(ingresses().filter(has_tls).map(|ingress| &ingress.key.namespace));
    // A rule without a host has no certificate of its own, so `spec.tls` redirects none.
    if name.is_catch_all() {
        return Some(Vec::new());
    }
    let by_owner =
        ingresses().next().is_some_and(|owner| namespaces.contains(&&owner.key.namespace));
    (!by_owner && !view.ingresses.is_beneath_tls(name)).then_some(namespaces)
}
