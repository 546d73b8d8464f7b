//! Who is on a host, and whose host-wide wishes count. A host belongs to the namespace of its oldest
//! Ingress. Other namespaces are guests, which only add paths.

use hawser_model::policy::Access;
use hawser_model::script::Part;
use hawser_model::{Ciphers, HostName, Name, QualifiedName, Shared, Target};

use super::Member;
use crate::Reason;
use crate::cluster::{Reader, Waiting};
use crate::intent::{Answering, Clients, HostIntent, Intent, Server};
use crate::objects::{Ingress, PathRule, Position};
use crate::table::{Entry, annotations as keys};
use crate::units::certificate;

pub struct Site<'a> {
    pub name: &'a HostName,
    /// Oldest first, without the canaries.
    pub members: Vec<Member<'a>>,
    canaries: Vec<Member<'a>>,
    pub plain: &'a Intent,
    /// Whether every path is a pattern.
    pub use_regex: bool,
    pub clients: Option<&'a Clients>,
    pub server: Option<(Member<'a>, &'a Server)>,
    /// The ranges of the operator's server snippet, and then of the host's.
    pub access: Option<Shared<Access>>,
    pub ciphers: Option<&'a Ciphers>,
    pub passthrough: Option<Member<'a>>,
    pub app_root: Option<(Member<'a>, &'a Part)>,
    pub closed: bool,
    /// Those whose own protection for the host is not applied.
    unprotected: Vec<&'a QualifiedName>,
    /// Whose routes go from HTTP to HTTPS. `None` is everyone's. A guest cannot force it on the owner.
    with_tls: Option<Vec<&'a Name>>,
}

impl<'a> Site<'a> {
    pub fn gather<'c: 'a>(reader: &mut Reader<'c>, name: &'a HostName) -> Result<Self, Waiting> {
        let all = reader.members(name);
        let owner = all.iter().find(|it| !it.annotations.is_canary()).map(|it| &it.key.namespace);
        let (mut members, mut canaries) = (Vec::new(), Vec::new());
        for ingress in all {
            let is_guest = Some(&ingress.key.namespace) != owner && !reader.globals().guests_count;
            let member = Member { ingress, intent: reader.intent(ingress)?, is_guest };
            if ingress.annotations.is_canary() { &mut canaries } else { &mut members }.push(member);
        }
        let mut site = Self {
            name,
            with_tls: with_tls(reader, name, &members),
            use_regex: members.iter().any(|it| {
                !it.is_guest && it.ingress.paths(name).iter().any(|rule| it.wants_pattern(rule))
            }),
            closed: members.iter().any(|it| !it.is_guest && it.intent.host.closed),
            members,
            canaries,
            plain: reader.plain_intent()?,
            clients: None,
            server: None,
            access: None,
            ciphers: None,
            passthrough: None,
            app_root: None,
            unprotected: Vec::new(),
        };
        site.settle(reader);
        Ok(site)
    }

    fn settle(&mut self, reader: &mut Reader) {
        self.clients = self
            .choose(reader, keys::AUTH_TLS_SECRET.0, |it| it.clients.as_ref(), |_| true)
            .map(|(_, it)| it);
        self.server =
            self.choose(reader, keys::SERVER_SNIPPET.0, |it| it.server.as_ref(), |it| it.protects);
        self.access = match *Vec::from_iter(
            self.servers().filter(|(_, it)| it.access.is_some()).map(|(_, it)| it),
        ) {
            [first, second] => Some(Shared::new(Access::first_match(
                [&first.limits.access[..], &second.limits.access].concat(),
            ))),
            [only] => only.access.clone(),
            _ => None,
        };
        self.ciphers = self
            .choose(reader, keys::SSL_CIPHERS.0, |it| it.ciphers.as_ref(), |_| false)
            .map(|(_, it)| it);
        self.app_root = self.choose(reader, keys::APP_ROOT.0, |it| it.app_root.as_ref(), |_| false);
        self.passthrough = self
            .choose(reader, keys::SSL_PASSTHROUGH.0, |it| it.passthrough.then_some(&true), |_| true)
            .map(|(it, _)| it);
        for member in self.members.iter().filter(|member| self.closed && !member.intent.closed) {
            let message = format!(
                "host {} answers 503, as protection that another Ingress asks for on it cannot be applied; mend that one",
                self.name
            );
            reader.problems.push(member.ingress.subject.problem(
                Reason::RouteClosed,
                "spec.rules",
                message,
            ));
        }
        if let Some(member) = self
            .passthrough
            .filter(|it| it.intent.policy.access.is_some() || it.intent.policy.auth.is_some())
        {
            let message = "source ranges and auth do not apply to connections that are passed through; enforce them in the application";
            reader.problems.push(member.problem(
                Reason::UnsupportedAnnotation,
                keys::SSL_PASSTHROUGH.0,
                message.to_owned(),
            ));
        }
    }

    /// The oldest wish of the host's owner. Whoever wished otherwise is told, and closed if that protected.
    fn choose<T: PartialEq>(
        &mut self,
        reader: &mut Reader,
        entry: &Entry,
        wish: impl Fn(&'a HostIntent) -> Option<&'a T>,
        protects: impl Fn(&T) -> bool,
    ) -> Option<(Member<'a>, &'a T)> {
        let wishes = Vec::from_iter(
            self.members.iter().filter_map(|member| Some((*member, wish(&member.intent.host)?))),
        );
        // A handshake is matched by its name alone, and for passthrough by the whole of it.
        let needs_name = match entry.name {
            "ssl-passthrough" => self.name.is_catch_all() || self.name.is_wildcard(),
            "auth-tls-secret" | "ssl-ciphers" => self.name.is_catch_all(),
            _ => false,
        };
        let chosen = wishes.iter().copied().find(|(member, _)| !member.is_guest && !needs_name);
        for (member, wish) in
            wishes.into_iter().filter(|(_, wish)| chosen.is_none_or(|(_, chosen)| chosen != *wish))
        {
            let (cause, remedy) = match (needs_name, member.is_guest) {
                (true, _) => ("needs a rule that names the host in full", "add one"),
                (_, true) => (
                    "belongs to another namespace",
                    "use a host of your own, or have allow-cross-namespace-hosts set in the ConfigMap",
                ),
                _ => ("takes it from an older Ingress", "give both the same value"),
            };
            let (reason, outcome) = if protects(wish) {
                (Reason::RouteClosed, ", so this Ingress's routes there answer 503")
            } else {
                (Reason::Conflict, "")
            };
            self.unprotected.extend(protects(wish).then_some(&member.ingress.key));
            reader.problems.push(member.problem(
                reason,
                entry,
                format!("it is not applied, as host {} {cause}{outcome}; {remedy}", self.name),
            ));
        }
        chosen
    }

    pub fn is_closed(&self, member: Member) -> bool {
        self.closed || member.intent.closed || self.unprotected.contains(&&member.ingress.key)
    }

    pub fn has_tls_for(&self, ingress: &Ingress) -> bool {
        self.with_tls.as_ref().is_none_or(|namespaces| namespaces.contains(&&ingress.key.namespace))
    }

    /// A guest's patterns are its own affair.
    pub fn reads_as_pattern(&self, member: Member, rule: &PathRule) -> bool {
        self.use_regex || member.wants_pattern(rule)
    }

    /// The operator's first.
    pub fn servers(&self) -> impl Iterator<Item = (Option<Member<'a>>, &'a Server)> + use<'a> {
        let own = self.server.map(|(member, server)| (Some(member), server));
        self.plain.host.global_server.iter().map(|server| (None, server)).chain(own)
    }

    pub fn locations(&self) -> impl Iterator<Item = (&'a Answering, Option<Member<'a>>)> + use<'a> {
        self.servers().flat_map(|(origin, server)| {
            server.locations.iter().map(move |location| (location, origin))
        })
    }

    /// The oldest canary for this path that has another Service or port.
    pub fn canary_for(&self, main: Member, rule: &PathRule) -> Option<(Member<'a>, &'a PathRule)> {
        let may_split = |canary: &&Member| {
            let is_neighbour = canary.ingress.key.namespace == main.ingress.key.namespace;
            !canary.intent.closed && (is_neighbour || !(canary.is_guest || main.is_guest))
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
        for canary in self.canaries.iter().filter(|canary| !canary.intent.closed) {
            let is_lone =
                |rule: &&PathRule| !paired.contains(&(&canary.ingress.key, rule.position));
            if let Some(rule) = canary.ingress.paths(self.name).iter().find(is_lone) {
                let message = format!(
                    "the canary gets no traffic for {} of host {}; it needs a main Ingress in its namespace with the same \
                     host, path and type, another Service, and no older canary",
                    rule.path, self.name
                );
                reader.problems.push(canary.problem(Reason::Conflict, keys::CANARY.0, message));
            }
        }
    }
}

impl Member<'_> {
    /// A target that equals its path rewrites nothing.
    fn wants_pattern(&self, rule: &PathRule) -> bool {
        self.intent.host.use_regex
            || self.intent.rewrite.as_ref().is_some_and(|it| it.written != rule.written.as_str())
    }

    pub fn problem(&self, reason: Reason, entry: &Entry, message: String) -> crate::Problem {
        self.ingress.subject.problem(reason, self.ingress.annotations.field(entry), message)
    }
}

fn with_tls<'a>(reader: &Reader, name: &HostName, members: &[Member<'a>]) -> Option<Vec<&'a Name>> {
    let has_tls = |ingress: &&Ingress| !ingress.tls.is_empty();
    let ingresses = || members.iter().map(|member| member.ingress);
    let namespaces =
        Vec::from_iter(ingresses().filter(has_tls).map(|ingress| &ingress.key.namespace));
    let by_owner = !name.is_catch_all()
        && ingresses().next().is_some_and(|owner| namespaces.contains(&&owner.key.namespace));
    (!by_owner && !certificate::is_beneath_tls(reader, name)).then_some(namespaces)
}
