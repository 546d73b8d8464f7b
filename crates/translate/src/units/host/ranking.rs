//! The order in which a host's patterns are tried: longest text first, as under ingress-nginx.

use std::cmp::Reverse;
use std::collections::HashSet;

use hawser_model::{
    Case, HostName, PathMatch, Pattern, PatternRoute, PatternTable, Policy, Route, Shared, Target,
};

use super::route::Draft;
use super::{Member, Routes};
use crate::Reason;
use crate::cluster::Reader;
use crate::objects::PathRule;
use crate::problem::quoted;
use crate::snippet::Place;

#[derive(Clone, Default)]
pub struct Ranking<'a> {
    /// A snippet's patterns, in its own order and before all others.
    first: Vec<PatternRoute>,
    entries: Vec<Ranked<'a>>,
}

#[derive(Clone)]
struct Ranked<'a> {
    member: Option<Member<'a>>,
    text: String,
    entry: PatternRoute,
}

impl<'a> Ranking<'a> {
    pub fn add_rule(
        &mut self,
        reader: &mut Reader,
        member: Member<'a>,
        rule: &PathRule,
        draft: &Draft,
    ) {
        let text = rule.written.as_str();
        let wrote_pattern = member.intent.host.use_regex || member.intent.rewrite.is_some();
        let pattern = match Pattern::at_start(text, Case::Ignored) {
            Ok(pattern) => pattern,
            Err(_) if !wrote_pattern => Pattern::starting_with(text, Case::Ignored),
            Err(error) => {
                let message = format!("paths that start like {} answer 503: {error}", quoted(text));
                reader.problems.push(member.ingress.subject.problem(
                    Reason::RouteClosed,
                    format_args!("{}.path", rule.position),
                    message,
                ));
                return self.entries.push(Ranked::closed(
                    Some(member),
                    text,
                    draft.finish(reader, None).0,
                ));
            }
        };
        let (route, rewrite) = draft.finish(reader, Some(&pattern));
        self.entries.push(Ranked {
            member: Some(member),
            text: text.to_owned(),
            entry: PatternRoute { pattern, route, rewrite },
        });
    }

    pub fn add_location(&mut self, place: &Place, route: Route) {
        let text = route.label.as_str().to_owned();
        let entry =
            |pattern: &Pattern| PatternRoute { pattern: pattern.clone(), route, rewrite: None };
        match place {
            Place::Pattern(pattern) => self.first.push(entry(pattern)),
            Place::Prefix(pattern) => {
                self.entries.insert(0, Ranked { member: None, text, entry: entry(pattern) })
            }
            Place::Exact(_) => {}
        }
    }

    pub fn finish(
        mut self,
        reader: &mut Reader,
        host: &HostName,
        routes: &Routes<'a>,
    ) -> Option<Shared<PatternTable>> {
        if !self.entries.is_empty() {
            // Patterns come before prefixes, so a prefix that is to compete must be a pattern too.
            for (path, (member, route)) in
                routes.iter().filter(|(path, _)| matches!(path, PathMatch::Prefix { .. }))
            {
                let entry = PatternRoute {
                    pattern: Pattern::segments(path.path()),
                    route: route.clone(),
                    rewrite: None,
                };
                self.entries.push(Ranked { member: *member, text: path.path().to_owned(), entry });
            }
        }
        if self.first.is_empty() && self.entries.is_empty() {
            return None;
        }
        self.table(host).or_else(|| self.make_room(reader, host)).map(Shared::new)
    }

    /// `None` if the patterns that are not simple are too many.
    fn table(&self, host: &HostName) -> Option<PatternTable> {
        let ordered = self.ordered();
        // A guest's own risky patterns give way before anything of the owner's does.
        let has_risky_guest = || self.risky_members().any(|member| member.is_guest);
        PatternTable::new(host.clone(), ordered.clone(), true).or_else(|| {
            PatternTable::new(host.clone(), ordered, false).filter(|_| !has_risky_guest())
        })
    }

    fn risky_members(&self) -> impl Iterator<Item = Member<'a>> {
        self.entries.iter().filter(|it| !it.entry.pattern.is_simple()).filter_map(|it| it.member)
    }

    fn ordered(&self) -> Vec<PatternRoute> {
        let starts =
            Vec::from_iter(self.entries.iter().map(|it| match it.entry.pattern.literal_start() {
                start if start.is_empty() && it.text == "/" => it.text.clone(),
                start => start.to_ascii_lowercase(),
            }));
        let mut by_start = Vec::from_iter(starts.iter().zip(&self.entries));
        by_start.sort_by_key(|(start, _)| *start);
        let mut ranked = Vec::from_iter(self.entries.iter().zip(&starts).map(|(entry, start)| {
            // However long a guest makes its pattern, it takes nothing from a path that was there
            // before it and that starts at least as precisely.
            let elders = entry.member.filter(|it| it.is_guest).into_iter().flat_map(|guest| {
                let yields_to = move |other: &Ranked| {
                    other.member.is_none_or(|it| {
                        it.ingress.key.namespace != guest.ingress.key.namespace
                            && (!it.is_guest || it.ingress.created < guest.ingress.created)
                    })
                };
                let from_here =
                    by_start.iter().skip(by_start.partition_point(|(its, _)| *its < start));
                from_here
                    .take_while(move |(its, _)| its.starts_with(start))
                    .filter(move |(_, other)| yields_to(other))
            });
            let cap = elders.map(|(_, other)| 2 * other.text.len() - 1).min();
            (
                Reverse((cap.unwrap_or(usize::MAX).min(2 * entry.text.len()), &entry.text)),
                &entry.entry,
            )
        }));
        ranked.sort_by_key(|(rank, _)| *rank);
        let mut seen = HashSet::new();
        let all = self.first.iter().chain(ranked.into_iter().map(|(_, entry)| entry));
        all.filter(|entry| seen.insert(&entry.pattern)).cloned().collect()
    }

    /// Closes the patterns of as few Ingresses as it must: guests' first, and then the newest.
    fn make_room(mut self, reader: &mut Reader, host: &HostName) -> Option<PatternTable> {
        let mut suspects = Vec::from_iter(self.risky_members());
        suspects.sort_by_cached_key(|it| Reverse((it.is_guest, it.ingress.seniority())));
        suspects.dedup_by_key(|it| &it.ingress.key);
        let choices =
            Vec::from_iter((1..=suspects.len()).filter_map(|count| suspects.get(..count)));
        let too_few = choices.partition_point(|closed| self.without(closed).table(host).is_none());
        let closed = choices.get(too_few).copied().unwrap_or(&suspects);
        for member in closed {
            let message = format!(
                "the patterns of host {host} are over the limit of 12 KiB, so paths that start like this Ingress's answer 503; use fewer or simpler ones"
            );
            let subject = &member.ingress.subject;
            reader.problems.push(subject.problem(Reason::RouteClosed, "spec.rules", message));
        }
        self.without(closed).table(host).or_else(|| {
            // Only a snippet's are left, and those may have guarded any path.
            let route = self.first.drain(..).next()?.route;
            self.entries = vec![Ranked::closed(None, "/", route)];
            self.table(host)
        })
    }

    fn without(&self, closed: &[Member]) -> Self {
        let keys = HashSet::<_>::from_iter(closed.iter().map(|member| &member.ingress.key));
        let mut rest = self.clone();
        for ranked in rest.entries.iter_mut().filter(|it| {
            !it.entry.pattern.is_simple()
                && it.member.is_some_and(|it| keys.contains(&it.ingress.key))
        }) {
            *ranked = Ranked::closed(ranked.member, &ranked.text, ranked.entry.route.clone());
        }
        rest
    }
}

impl<'a> Ranked<'a> {
    /// Whatever the pattern might have matched must not fall through to a less protected route.
    fn closed(member: Option<Member<'a>>, source: &str, route: Route) -> Self {
        let start = Some(Pattern::literal_start_of(source))
            .filter(|start| !start.is_empty())
            .unwrap_or("/".to_owned());
        let guards = |policy: &Shared<Policy>| {
            policy.access.is_some() || policy.auth.is_some() || policy.script.is_some()
        };
        // One that protects keeps its rank, and so closes the shorter paths that it might have outranked.
        let protects = route.target == Target::Closed || route.policy.as_ref().is_some_and(guards);
        let route = Route { target: Target::Closed, https_only: false, policy: None, ..route };
        let entry = PatternRoute {
            pattern: Pattern::starting_with(&start, Case::Ignored),
            route,
            rewrite: None,
        };
        Self { member, entry, text: if protects { source.to_owned() } else { start } }
    }
}
