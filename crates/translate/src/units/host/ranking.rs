//! The order in which a host's patterns are tried: longest text first, as under ingress-nginx.

use std::cmp::Reverse;
use std::collections::HashSet;

use hawser_model::{
    Case, HostName, PathMatch, Pattern, PatternRoute, PatternTable, Route, Shared, Target,
};

use super::route::Draft;
use super::{Member, Routes};
use crate::Reason;
use crate::cluster::Reader;
use crate::objects::PathRule;
use crate::problem::quoted;
use crate::snippet::Place;

#[derive(Default)]
pub struct Ranking<'a> {
    /// A snippet's patterns, in its own order and before all others.
    first: Vec<PatternRoute>,
    entries: Vec<Ranked<'a>>,
}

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
        loop {
            let ordered = self.ordered();
            if ordered.is_empty() {
                return None;
            }
            if let Some(table) = PatternTable::new(host.clone(), ordered) {
                return Some(Shared::new(table));
            }
            self.close_newest(reader, host);
        }
    }

    fn ordered(&self) -> Vec<PatternRoute> {
        let starts =
            Vec::from_iter(self.entries.iter().map(|it| match it.entry.pattern.literal_start() {
                start if start.is_empty() && it.text == "/" => it.text.clone(),
                start => start.to_ascii_lowercase(),
            }));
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
                self.entries
                    .iter()
                    .zip(&starts)
                    .filter(move |(other, its)| its.starts_with(start) && yields_to(other))
            });
            let cap = elders.map(|(other, _)| 2 * other.text.len() - 1).min();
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

    /// Makes room among the patterns that are not simple. Guests give way first.
    fn close_newest(&mut self, reader: &mut Reader, host: &HostName) {
        let risky = self
            .entries
            .iter()
            .filter(|it| !it.entry.pattern.is_simple())
            .filter_map(|it| it.member);
        let newest = risky.max_by_key(|it| (it.is_guest, it.ingress.seniority()));
        let Some(newest) = newest else {
            // Only a snippet's are left, and those may have guarded any path.
            let closed =
                self.first.drain(..).next().map(|entry| Ranked::closed(None, "/", entry.route));
            self.entries = Vec::from_iter(closed);
            return;
        };
        for ranked in self
            .entries
            .iter_mut()
            .filter(|it| it.member.is_some_and(|it| it.ingress.key == newest.ingress.key))
        {
            if !ranked.entry.pattern.is_simple() {
                *ranked = Ranked::closed(ranked.member, &ranked.text, ranked.entry.route.clone());
            }
        }
        let message = format!(
            "the patterns of host {host} are over the limit of 12 KiB, so paths that start like this Ingress's answer 503; use fewer or simpler ones"
        );
        reader.problems.push(newest.ingress.subject.problem(
            Reason::RouteClosed,
            "spec.rules",
            message,
        ));
    }
}

impl<'a> Ranked<'a> {
    /// Whatever the pattern might have matched must not fall through to a less protected route.
    fn closed(member: Option<Member<'a>>, source: &str, route: Route) -> Self {
        let text = Some(Pattern::literal_start_of(source))
            .filter(|start| !start.is_empty())
            .unwrap_or("/".to_owned());
        let route = Route { target: Target::Closed, https_only: false, policy: None, ..route };
        Self {
            member,
            entry: PatternRoute {
                pattern: Pattern::starting_with(&text, Case::Ignored),
                route,
                rewrite: None,
            },
            text,
        }
    }
}
