//! The order in which a host's patterns are tried: longest text first, as under ingress-nginx.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use hawser_model::{
    Case, HostName, PathMatch, Pattern, PatternRoute, PatternTable, Route, Shared, Target,
};
use hawser_nginx::quoted;
use hawser_nginx::snippet::LocationMatch;

use super::member::Member;
use super::route::RouteDraft;
use crate::ingress::object::PathRule;
use crate::report::{Field, Reason};
use crate::resources::Reader;

/// The routes that are matched by path, each with the Ingress whose rule it is.
pub type Routes<'a> = BTreeMap<PathMatch, (Option<Member<'a>>, Route)>;

#[derive(Clone, Default)]
pub struct Ranking<'a> {
    /// A snippet's patterns, in its own order and before all others.
    first: Vec<PatternRoute>,
    entries: Vec<Ranked<'a>>,
}

/// A pattern with the text whose length ranks it.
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
        draft: &RouteDraft,
    ) {
        let text = rule.written.as_str();
        let wrote_pattern = member.base.host.use_regex || member.base.rewrite.is_some();
        let pattern = match Pattern::at_start(text, Case::Ignored) {
            Ok(pattern) => pattern,
            Err(_) if !wrote_pattern => Pattern::starting_with(text, Case::Ignored),
            Err(error) => {
                let message = format!("paths that start like {} answer 503: {error}", quoted(text));
                reader.problems.push(member.ingress.subject.problem(
                    Reason::RouteClosed,
                    Field::spec(format_args!("{}.path", rule.position)),
                    message,
                ));
                return self.entries.push(Ranked::closed(
                    Some(member),
                    text,
                    draft.finish(reader.options, None).0,
                ));
            }
        };
        let (route, rewrite) = draft.finish(reader.options, Some(&pattern));
        self.entries.push(Ranked {
            member: Some(member),
            text: text.to_owned(),
            entry: PatternRoute { pattern, route, rewrite },
        });
    }

    pub fn add_location(&mut self, rule: &LocationMatch, route: Route) {
        let text = route.label.as_str().to_owned();
        let entry =
            |pattern: &Pattern| PatternRoute { pattern: pattern.clone(), route, rewrite: None };
        match rule {
            LocationMatch::Pattern(pattern) => self.first.push(entry(pattern)),
            LocationMatch::Prefix(pattern) => {
                self.entries.insert(0, Ranked { member: None, text, entry: entry(pattern) })
            }
            LocationMatch::Exact(_) => {}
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
        self.table(host).or_else(|| self.close_until_it_fits(reader, host)).map(Shared::new)
    }

    /// Returns `None` if there are too many costly patterns.
    fn table(&self, host: &HostName) -> Option<PatternTable> {
        let ordered = self.ordered();
        // A guest's own costly patterns give way before anything of the owner's does.
        let has_costly_guest = || self.costly_members().any(|member| member.is_guest);
        PatternTable::new(host.clone(), ordered.clone(), true).or_else(|| {
            PatternTable::new(host.clone(), ordered, false).filter(|_| !has_costly_guest())
        })
    }

    fn costly_members(&self) -> impl Iterator<Item = Member<'a>> {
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
        let mut ranked = Vec::new();
        for (entry, start) in self.entries.iter().zip(&starts) {
            // Ranks count half characters, so that one can lie between two lengths.
            let mut rank = 2 * entry.text.len();
            // However long a guest makes its pattern, it ranks just below each path that was there
            // before it and that starts at least as precisely.
            if let Some(guest) = entry.member.filter(|member| member.is_guest) {
                let first = by_start.partition_point(|(other_start, _)| *other_start < start);
                let more_precise = (by_start.iter().skip(first))
                    .take_while(|(other_start, _)| other_start.starts_with(start));
                for (_, other) in more_precise.filter(|(_, other)| other.precedes(guest)) {
                    rank = rank.min(2 * other.text.len() - 1);
                }
            }
            ranked.push((Reverse((rank, &entry.text)), &entry.entry));
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        let mut seen = HashSet::new();
        let all = self.first.iter().chain(ranked.into_iter().map(|(_, entry)| entry));
        all.filter(|entry| seen.insert(&entry.pattern)).cloned().collect()
    }

    /// Closes the patterns of as few Ingresses as it must: guests' first, and then the newest.
    fn close_until_it_fits(mut self, reader: &mut Reader, host: &HostName) -> Option<PatternTable> {
        let mut suspects = Vec::from_iter(self.costly_members());
        suspects.sort_by_cached_key(|it| Reverse((it.is_guest, it.ingress.seniority())));
        suspects.dedup_by_key(|it| &it.ingress.key);
        // A binary search for the fewest Ingresses whose closing makes the guard fit.
        let choices =
            Vec::from_iter((1..=suspects.len()).filter_map(|count| suspects.get(..count)));
        let too_few = choices.partition_point(|closed| self.without(closed).table(host).is_none());
        let closed = choices.get(too_few).copied().unwrap_or(&suspects);
        for member in closed {
            let message = format!(
                "the patterns of host {host} are over the limit of 12 KiB, so paths that start like this Ingress's answer 503; use fewer or simpler ones"
            );
            let subject = &member.ingress.subject;
            reader.problems.push(subject.problem(
                Reason::RouteClosed,
                Field::spec("rules"),
                message,
            ));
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
    /// Whether this belongs to the host's owner, to the operator, or to an older guest.
    fn precedes(&self, guest: Member) -> bool {
        self.member.is_none_or(|member| {
            member.ingress.key.namespace != guest.ingress.key.namespace
                && (!member.is_guest || member.ingress.created < guest.ingress.created)
        })
    }

    /// Whatever the pattern might have matched must not fall through to a less protected route.
    fn closed(member: Option<Member<'a>>, source: &str, route: Route) -> Self {
        let start = Some(Pattern::literal_start_of(source))
            .filter(|start| !start.is_empty())
            .unwrap_or("/".to_owned());
        // A pattern that protects keeps its rank, and so closes the shorter paths that it might have outranked.
        let protects = route.target == Target::Closed
            || route.policy.as_ref().is_some_and(|policy| policy.protects());
        let route = Route { target: Target::Closed, https_only: false, policy: None, ..route };
        let entry = PatternRoute {
            pattern: Pattern::starting_with(&start, Case::Ignored),
            route,
            rewrite: None,
        };
        Self { member, entry, text: if protects { source.to_owned() } else { start } }
    }
}
