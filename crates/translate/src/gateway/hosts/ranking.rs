//! Precedence among the matches of one host, resolved for each path that the proxy looks up.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use hawser_model::{
    Choice, Condition, HostName, HostTable, Name, PathMatch, Route, Shared, Split, Target, UrlPath,
};

use crate::gateway::fault::Fault;
use crate::gateway::input::ObjectKey;
use crate::gateway::parents::ListenerId;
use crate::gateway::routes::{Entry, Precedence};
use crate::gateway::state::State;

/// What one namespace may have on one host. A request tries these in turn.
const MAX_CONDITIONAL_MATCHES: usize = 1000;
const MAX_MATCHES_WITH_PATTERNS: usize = 200;

/// Of the matches that are left out and protect something. Beyond these the whole host is closed.
const MAX_CLOSED_PATHS: usize = 64;

/// Routes in the order in which a request tries them. The last has no conditions.
pub type Options = Vec<(Vec<Condition>, Route)>;

#[derive(Default)]
pub struct Ranking<'a> {
    /// The matches of each path with their ranks, the best first, up to one without conditions.
    by_path: BTreeMap<PathMatch, Vec<(usize, Candidate<'a>)>>,
    /// The routes that name this very host, oldest first.
    pub own_routes: Vec<(i64, &'a ObjectKey)>,
    pub left_out: BTreeMap<ObjectKey, Fault>,
}

#[derive(Clone, Copy)]
enum Candidate<'a> {
    Served(&'a Entry),
    /// It is left out, and its requests must not fall to a route that lacks its protection.
    Closed(&'a Entry),
}

impl<'a> Candidate<'a> {
    fn conditions(self) -> &'a [Condition] {
        match self {
            Self::Served(entry) => &entry.matched.conditions,
            Self::Closed(_) => &[],
        }
    }
}

struct Member<'a> {
    key: &'a ObjectKey,
    created: i64,
    /// The route's own host name that led here.
    written: &'a HostName,
    is_inherited: bool,
    entries: &'a [Entry],
}

#[derive(Clone, Copy, Default)]
struct Usage {
    conditional: usize,
    with_patterns: usize,
    inherited: usize,
    closed: usize,
}

impl<'a> Ranking<'a> {
    /// Only the routes of the name's own listener count, so that listeners are isolated.
    pub fn new(state: &'a State, table: HostTable, listener: &ListenerId, name: &HostName) -> Self {
        let (mut ranking, mut usage) = (Self::default(), BTreeMap::<&Name, Usage>::new());
        let (members, mut ranked) = (members(state, table, listener, name), Vec::new());
        // No namespace can lower the limit of a host that another has.
        let owners = members.iter().filter(|it| !it.is_inherited).map(|it| &it.key.name.namespace);
        let max_inherited =
            owners.map(|it| state.max_inherited(table, it)).max().unwrap_or_default();
        for member in members {
            ranking
                .own_routes
                .extend((!member.is_inherited).then_some((member.created, member.key)));
            let (used, specificity) = (
                usage.entry(&member.key.name.namespace).or_default(),
                member.written.specificity(),
            );
            let mut rank = |precedence, path, candidate| {
                ranked.push(((specificity, precedence), path, candidate))
            };
            match used.with(&member, name, max_inherited) {
                Ok(more) => {
                    *used = more;
                    for entry in member.entries {
                        rank(
                            entry.matched.precedence,
                            entry.matched.path.clone(),
                            Candidate::Served(entry),
                        );
                    }
                }
                Err(fault) => {
                    ranking.left_out.insert(member.key.clone(), fault);
                    for entry in member.entries.iter().filter(|entry| entry.protects()) {
                        used.closed += 1;
                        match used.closed <= MAX_CLOSED_PATHS {
                            true => rank(
                                entry.matched.precedence,
                                entry.matched.path.clone(),
                                Candidate::Closed(entry),
                            ),
                            false => rank(
                                Precedence::HIGHEST,
                                PathMatch::everything(),
                                Candidate::Closed(entry),
                            ),
                        }
                    }
                }
            }
        }
        // The sort is stable, so ties go to the older route, and then to the earlier rule.
        ranked.sort_by_key(|(order, ..)| Reverse(*order));
        for (rank, (_, path, candidate)) in ranked.into_iter().enumerate() {
            let of_path = ranking.by_path.entry(path).or_default();
            if of_path.last().is_none_or(|(_, last)| !last.conditions().is_empty()) {
                of_path.push((rank, candidate));
            }
        }
        ranking
    }

    /// The paths at which the outcome may differ from that of a shorter one.
    pub fn paths(&self) -> BTreeSet<PathMatch> {
        self.by_path.keys().cloned().chain([PathMatch::everything()]).collect()
    }

    /// What a request may get if `path` is the most specific of [`Self::paths`] that matches it.
    pub fn options(&self, host: &HostName, path: &PathMatch) -> Options {
        let text = path.path();
        let starts = text.match_indices('/').filter_map(|(at, _)| text.get(..=at)).chain([text]);
        let prefixes = starts.filter_map(|start| Some(PathMatch::prefix(start.parse().ok()?)));
        let matching = BTreeSet::from_iter(prefixes.chain([path.clone()]));
        let mut candidates =
            Vec::from_iter(matching.iter().filter_map(|it| self.by_path.get(it)).flatten());
        candidates.sort_by_key(|(rank, _)| *rank);

        let mut options = Options::new();
        for (_, candidate) in candidates {
            options.push((candidate.conditions().to_vec(), route_of(host, *candidate)));
            if candidate.conditions().is_empty() {
                return options;
            }
        }
        options.push((Vec::new(), not_found()));
        options
    }
}

/// The routes of this name and of all wider ones, each once, oldest first.
fn members<'a>(
    state: &'a State,
    table: HostTable,
    listener: &ListenerId,
    name: &HostName,
) -> Vec<Member<'a>> {
    let mut found = BTreeMap::<&ObjectKey, Member>::new();
    for served in [name.clone()].into_iter().chain(name.wider_names()) {
        for (key, route) in state.members_of(table, &served) {
            let Some(attachment) = route.attachments.iter().find(|it| it.listener == *listener)
            else {
                continue;
            };
            let position = attachment.names.binary_search_by_key(&&served, |(name, _)| name);
            let Some((_, written)) = position.ok().and_then(|at| attachment.names.get(at)) else {
                continue;
            };
            let (created, is_inherited) = (route.created, served != *name);
            found.entry(key).or_insert(Member {
                key,
                created,
                written,
                is_inherited,
                entries: &attachment.entries,
            });
        }
    }
    let mut members = Vec::from_iter(found.into_values());
    members.sort_by_key(|member| (member.created, &member.key.name));
    members
}

impl Usage {
    fn with(
        mut self,
        member: &Member,
        host: &HostName,
        max_inherited: usize,
    ) -> Result<Self, Fault> {
        let matches = || member.entries.iter().map(|entry| &entry.matched);
        self.conditional += matches().filter(|it| !it.conditions.is_empty()).count();
        self.with_patterns += matches().filter(|it| it.has_pattern()).count();
        self.inherited += if member.is_inherited { member.entries.len() } else { 0 };
        let (limit, what, remedy) = if self.conditional > MAX_CONDITIONAL_MATCHES {
            (
                MAX_CONDITIONAL_MATCHES,
                "matches on methods, headers or queries",
                "spread them over more hosts",
            )
        } else if self.with_patterns > MAX_MATCHES_WITH_PATTERNS {
            (MAX_MATCHES_WITH_PATTERNS, "matches with regular expressions", "use exact matches")
        } else if self.inherited > max_inherited {
            (max_inherited, "matches from routes with wider host names", "list the route's hosts")
        } else {
            return Ok(self);
        };
        let message = format!(
            "it is left out of host {host}, where a namespace may have {limit} {what}; {remedy}"
        );
        Err(Fault::unsupported("rules", message))
    }
}

/// The one route that stands for these options in the proxy's map.
pub fn join(host: &HostName, mut options: Options) -> Route {
    if options.len() == 1 {
        return options.pop().map_or_else(not_found, |(_, route)| route);
    }
    // Its origin pays for trying the patterns.
    let costly =
        options.iter().find(|(conditions, _)| conditions.iter().any(Condition::has_pattern));
    let first = costly.or(options.first()).map_or_else(not_found, |(_, route)| route.clone());
    let target = Target::Choice(Shared::new(Choice { host: host.clone(), options }));
    Route { target, policy: None, ..first }
}

fn route_of(host: &HostName, candidate: Candidate) -> Route {
    let (Candidate::Served(entry) | Candidate::Closed(entry)) = candidate;
    match entry.weighted.as_slice() {
        [] => not_found(),
        [(_, first), ..] if matches!(candidate, Candidate::Closed(_)) => {
            Route { target: Target::Closed, policy: None, ..first.clone() }
        }
        [(_, only)] => only.clone(),
        all @ [(_, first), ..] => {
            let target = Target::Split(Shared::new(Split::by_weight(host.clone(), all.to_vec())));
            Route { target, policy: None, ..first.clone() }
        }
    }
}

fn not_found() -> Route {
    Route {
        origin: None,
        label: UrlPath::root(),
        target: Target::NotFound,
        https_only: false,
        policy: None,
    }
}
