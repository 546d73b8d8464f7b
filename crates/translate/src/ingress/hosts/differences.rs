//! What a user could notice, compared with ingress-nginx, that no single annotation tells. Nothing is wrong in
//! these cases, so only `hawser check` asks for them.

use std::collections::BTreeSet;

use hawser_model::script::{Edit, Step, StepGroup};
use hawser_model::{HostName, Pattern, QualifiedName, Target};
use hawser_nginx::catalogue::annotations::*;
use hawser_nginx::snippet::Snippet;

use super::member::Member;
use crate::ingress::object::PathRule;
use crate::ingress::store::View;
use crate::policy::ServerSnippet;
use crate::report::Field;

const SECOND_SNIPPET: &str = "ingress-nginx applied only the oldest server-snippet of a host, while Hawser applies this one too; check that you want it";
const LOCATION_WINS: &str = "under ingress-nginx the host's regular expressions outranked each location with a plain path, while here such a location can answer; check that you want it";
const HEADER_KEPT: &str = "ingress-nginx lost a server-snippet's add_header on routes with external auth or an add_header of their own, while Hawser sends it";
const VARIABLES: &str =
    "ingress-nginx sent the variables in these headers as text, while Hawser replaces them";
const SECRET_NOT_SHARED: &str = "under ingress-nginx another Ingress's proxy-ssl-secret held for the whole host, while here this one's pods get no client certificate and are not verified; give it its own";
const ALTERNATIVES: &str = "under ingress-nginx what follows a bare | matched anywhere in a path, while here it must match at the start; put .* before it to keep that";
const NO_SLASH_REDIRECT: &str = "ingress-nginx redirected this path without its final slash to the path with it, while Hawser routes it as it is; add an Exact rule with a permanent-redirect if links rely on that";
const CANARY_NOT_SHARED: &str = "under ingress-nginx the canary of another rule for this Service took a share of these requests too, while here it takes none; add this rule to the canary to keep that";

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Difference<'a> {
    pub ingress: &'a QualifiedName,
    pub field: Field,
    pub note: &'static str,
}

/// The Ingresses of one host, oldest first.
struct Site<'a> {
    name: &'a HostName,
    members: Vec<Member<'a>>,
    canaries: Vec<Member<'a>>,
}

pub fn differences(view: View<'_>) -> BTreeSet<Difference<'_>> {
    let names = BTreeSet::from_iter(view.ingresses.all_ours().flat_map(|it| it.hosts()));
    let sites = Vec::from_iter(names.into_iter().map(|name| Site::new(view, name)));
    let with_canary = Vec::from_iter(sites.iter().flat_map(|site| {
        site.rules()
            .filter(|(member, rule)| site.has_canary(*member, rule))
            .map(|(_, rule)| &rule.target)
    }));
    let mut found = BTreeSet::new();
    for site in &sites {
        found.extend(site.of_snippets(&view.config.server));
        found.extend(site.of_annotations());
        found.extend(site.of_rules(&with_canary));
    }
    found
}

impl<'a> Site<'a> {
    fn new(view: View<'a>, name: &'a HostName) -> Self {
        let all = view.ingresses.members(name);
        let owner = all.iter().find(|it| !it.annotations.is_canary()).map(|it| &it.key.namespace);
        let members = all.iter().filter_map(|&ingress| {
            let is_guest =
                Some(&ingress.key.namespace) != owner && !view.config.cross_namespace_hosts;
            Some(Member { ingress, base: view.ingresses.policy(ingress).ok()?, is_guest })
        });
        let (canaries, members) = members.partition(|it| it.ingress.annotations.is_canary());
        Self { name, members, canaries }
    }

    fn rules(&self) -> impl Iterator<Item = (Member<'a>, &'a PathRule)> {
        let of_one =
            |&it: &Member<'a>| it.ingress.paths(self.name).iter().map(move |rule| (it, rule));
        self.members.iter().flat_map(of_one)
    }

    fn has_patterns(&self) -> bool {
        self.rules().any(|(member, rule)| member.wants_pattern(rule))
    }

    fn has_canary(&self, main: Member, rule: &PathRule) -> bool {
        let near = self
            .canaries
            .iter()
            .filter(|it| it.ingress.key.namespace == main.ingress.key.namespace);
        matches!(rule.target, Target::Backend(_))
            && near.flat_map(|it| it.ingress.paths(self.name)).any(|it| it.path == rule.path)
    }

    fn of_snippets(&self, operators: &Snippet) -> Vec<Difference<'a>> {
        let owners = self.members.iter().filter(|it| !it.is_guest);
        let servers =
            Vec::from_iter(owners.filter_map(|it| Some((*it, it.base.host.server.as_ref()?))));
        let loses_headers = |member: &&Member| {
            member.base.steps.iter().any(|steps: &StepGroup| adds_header(steps))
                || member.base.policy.auth.as_ref().is_some_and(|auth| auth.external.is_some())
        };
        let losers = Vec::from_iter(self.members.iter().filter(loses_headers));
        let (has_patterns, mut found) = (self.has_patterns(), Vec::new());
        for (member, server) in &servers {
            let is_later = servers.first().is_some_and(|(_, first)| first != server);
            let notes = [
                (SECOND_SNIPPET, is_later && does_something(server)),
                (LOCATION_WINS, has_patterns && server.limits.has_plain_prefix),
                (HEADER_KEPT, !losers.is_empty() && adds_header(&server.steps)),
            ];
            let field = member.ingress.annotations.field(SERVER_SNIPPET.entry);
            found.extend(those_that_hold(*member, &field, notes));
        }
        let adds =
            adds_header(&operators.steps) || servers.iter().any(|(_, it)| adds_header(&it.steps));
        for member in losers
            .into_iter()
            .filter(|it| it.base.host.server.as_ref().is_none_or(|it| !adds_header(&it.steps)))
        {
            found.extend(those_that_hold(*member, &Field::spec("rules"), [(HEADER_KEPT, adds)]));
        }
        found
    }

    fn of_annotations(&self) -> Vec<Difference<'a>> {
        let has_secret = |member: &Member| member.ingress.annotations.values.has(PROXY_SSL_SECRET);
        let (some_has_secret, mut found) = (self.members.iter().any(has_secret), Vec::new());
        for member in &self.members {
            let (base, annotations) = (member.base, &member.ingress.annotations);
            let speaks_tls = base.mode.tls.is_some() || base.tls_mode.is_some();
            for (entry, note) in [
                (CUSTOM_HEADERS.entry, (VARIABLES, base.custom_headers_vary)),
                (
                    BACKEND_PROTOCOL.entry,
                    (SECRET_NOT_SHARED, some_has_secret && speaks_tls && !has_secret(member)),
                ),
            ] {
                found.extend(those_that_hold(*member, &annotations.field(entry), [note]));
            }
        }
        found
    }

    /// `with_canary` has the Services for which some rule of any host has a canary.
    fn of_rules(&self, with_canary: &[&Target]) -> Vec<Difference<'a>> {
        let written = BTreeSet::from_iter(self.rules().map(|(_, rule)| rule.written.as_str()));
        let (has_patterns, mut found) = (self.has_patterns(), Vec::new());
        for (member, rule) in self.rules() {
            let path = rule.written.as_str();
            // nginx redirects only to a plain location that has a pod, and only for want of a better one.
            let was_redirected = !has_patterns
                && !member.base.redirects
                && path
                    .strip_suffix('/')
                    .is_some_and(|bare| !bare.is_empty() && !written.contains(bare));
            let floats = has_patterns
                && Pattern::has_alternatives(path)
                && path.split('|').skip(1).any(|it| !it.starts_with('^') && !it.starts_with(".*"));
            let notes = [
                (NO_SLASH_REDIRECT, was_redirected),
                (ALTERNATIVES, floats),
                (
                    CANARY_NOT_SHARED,
                    with_canary.contains(&&rule.target) && !self.has_canary(member, rule),
                ),
            ];
            found.extend(those_that_hold(
                member,
                &Field::spec(format_args!("{}.path", rule.position)),
                notes,
            ));
        }
        found
    }
}

fn those_that_hold<'a>(
    member: Member<'a>,
    field: &Field,
    notes: impl IntoIterator<Item = (&'static str, bool)>,
) -> Vec<Difference<'a>> {
    let holding = notes.into_iter().filter(|(_, holds)| *holds);
    holding
        .map(|(note, _)| Difference { ingress: &member.ingress.key, field: field.clone(), note })
        .collect()
}

fn adds_header(steps: &[Step]) -> bool {
    let unconditional = steps.iter().filter(|step| step.when.is_none());
    unconditional.flat_map(Step::edits).any(|it| matches!(it, Edit::AddResponseHeader { .. }))
}

fn does_something(server: &ServerSnippet) -> bool {
    !server.steps.is_empty() || !server.locations.is_empty() || server.limits != Snippet::default()
}
