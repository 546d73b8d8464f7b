//! The steps that only routes of Gateway API have, as in `templates/parts/gateway`.

use super::checks::{Checked, Walk, answer, answer_if};
use super::result::{Answered, Cause, Step};
use crate::policy::Filters;
use crate::script::Status;
use crate::{Candidate, Route, Target};

impl<'a> Walk<'a, '_> {
    /// Where the winner is a choice or a split, puts the route that it leads to in its place.
    pub(super) fn follow_alternatives(&mut self) -> Checked<'a> {
        let Some(mut route) = self.candidates.first().map(|winner| winner.route) else {
            return Ok(());
        };
        if let Target::Choice(choice) = &route.target {
            route = (choice.choose(&self.request))
                .map_err(|_| answer(Status::BAD_REQUEST, Cause::PatternTooComplex))?
                .unwrap_or(route);
        }
        let route = self.follow_split(route);
        self.candidates.iter_mut().take(1).for_each(|winner| winner.route = route);
        Ok(())
    }

    pub(super) fn follow_split(&mut self, route: &'a Route) -> &'a Route {
        let Target::Split(split) = &route.target else { return route };
        self.steps.push(Step::Split(split));
        split.shares.iter().max_by_key(|(share, _)| share).map_or(route, |(_, route)| route)
    }

    /// Returns the new path and query, if there is one.
    pub(super) fn apply_filters(
        &mut self,
        filters: &'a Filters,
        winner: &Candidate,
    ) -> Checked<'a, Option<String>> {
        // The deadline changes how a request travels, and not where it goes.
        let Filters { cors, path, redirect, mirrors, deadline: _ } = filters;
        if let Some(cors) = cors {
            let origin = self.request.header("origin").map(String::from_utf8_lossy);
            let is_preflight = self.request.method == "OPTIONS"
                && origin.is_some()
                && self.request.header("access-control-request-method").is_some();
            self.steps
                .push(Step::Cors { origin_is_allowed: origin.is_some_and(|it| cors.allows(&it)) });
            answer_if(is_preflight, Status::NO_CONTENT, Cause::CorsPreflight)?;
        }
        let rewritten = path.as_ref().map(|path| path.apply(&self.request));
        let target = self.target(&Candidate { rewritten, ..winner.clone() });
        if let Some(redirect) = redirect {
            let location = Some(redirect.location(&self.request, &target));
            return Err(Answered { location, ..answer(redirect.status, Cause::RedirectFilter) });
        }
        self.steps.extend(mirrors.iter().map(Step::BackendMirror));
        Ok(path.is_some().then_some(target))
    }
}
