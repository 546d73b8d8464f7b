//! The flow of a script: its conditions, rewrites and answers, and the choice of a route that follows.

use super::effects::{Answer, Status};
use super::scope::Scope;
use super::step::{Action, AfterRewrite, Condition, Edit, Flow, Step, Test};
use super::steps::{Script, StepGroup};
use super::text::{Text, Variable};
use crate::{Request, Route, RouteTable, Shared, TooComplex};

/// As in nginx, a request that is rewritten more often gets 500.
const MAX_REROUTES: usize = 10;

/// A request after the flow of its script. The same request always gives the same run, so the agent
/// makes it anew for each question and keeps nothing in between.
#[derive(Clone)]
pub struct Run {
    pub scope: Scope,
    pub(super) answer: Option<Answer>,
    /// The steps whose edits apply, each as a group and a position in it.
    taken: Vec<(StepGroup, usize)>,
    table: Option<Shared<RouteTable>>,
    route: Option<Route>,
    /// The path has changed, so the route must be chosen again.
    has_moved: bool,
}

/// A failure ends the run with this answer.
type Flowed<T = ()> = Result<T, Status>;

impl From<TooComplex> for Status {
    fn from(_: TooComplex) -> Self {
        Self::BAD_REQUEST
    }
}

impl Run {
    /// Runs one route's script. A rewrite then changes the path, and never the route.
    pub fn of_script(script: &Script, request: Request) -> Self {
        Self::new(Scope::new(request), None).finish(|run| run.alone(script))
    }

    /// Runs the script of the route that the path leads to, and then of each that a rewrite does.
    pub fn of_table(table: &Shared<RouteTable>, request: Request) -> Self {
        Self::new(Scope::new(request), Some(table.clone())).finish(|run| run.among(table))
    }

    /// Runs another script with this run's variables.
    pub fn nested(&self, script: &Script) -> Self {
        Self::new(self.scope.clone(), None).finish(|run| run.alone(script))
    }

    /// Goes on at another path, as for an error page. Returns `None` if the host has no table of
    /// routes, or if this route may not lead to that one.
    pub fn continued_at(&self, target: &str) -> Option<Self> {
        let table = self.table.as_ref()?;
        let mut run = Self::new(self.scope.clone(), self.table.clone());
        (run.scope.is_internal, run.route) = (true, self.route.clone());
        let named = table
            .routes
            .iter()
            .find(|(rule, _)| Some(rule.path()) == Self::named_path(target).as_deref());
        let run = run.finish(|run| match named {
            Some((_, route)) => {
                run.route = Some(route.clone());
                run.route_steps()
            }
            None => {
                run.scope.rewritten = Some(target.to_owned());
                run.among(table)
            }
        });
        table.permits(self.route.as_ref()?, run.route.as_ref()?).then_some(run)
    }

    /// The path of the route that stands for a name such as `@fallback`. No request can have it, since
    /// slashes are merged.
    pub fn named_path(name: &str) -> Option<String> {
        name.starts_with('@').then(|| format!("//{name}"))
    }

    /// The route that was chosen, in a run of a table.
    pub fn route(&self) -> Option<&Route> {
        self.route.as_ref()
    }

    /// The edits that apply, each with whether it had a condition.
    pub(super) fn edits(&self) -> impl Iterator<Item = (bool, &Edit)> {
        let steps = self.taken.iter().filter_map(|(group, at)| group.get(*at));
        steps.flat_map(|step| step.edits().map(|edit| (step.when.is_some(), edit)))
    }

    fn new(scope: Scope, table: Option<Shared<RouteTable>>) -> Self {
        Self { scope, answer: None, taken: Vec::new(), table, route: None, has_moved: false }
    }

    fn finish(mut self, flow: impl FnOnce(&mut Self) -> Flowed) -> Self {
        if let Err(status) = flow(&mut self).and_then(|()| Ok(self.scope.checked(())?)) {
            self.answer = Some(Answer::bare(status));
        }
        self.edit_client_headers();
        self
    }

    fn alone(&mut self, script: &Script) -> Flowed {
        self.adopt_definitions(script);
        self.phase(&script.host)?;
        self.phase(&script.route)
    }

    fn among(&mut self, table: &RouteTable) -> Flowed {
        let mut rewritten = self.choose(table)?;
        if let Some(script) = self.script() {
            self.adopt_definitions(&script);
            let before = self.scope.rewritten.clone();
            self.phase(&script.host)?;
            if self.scope.rewritten != before && self.answer.is_none() {
                rewritten = self.choose(table)?;
            }
        }
        let of_host = self.taken.len();
        for _ in 0..=MAX_REROUTES {
            self.has_moved = false;
            self.route_steps()?;
            if !self.has_moved || self.answer.is_some() {
                if let Some(path) = rewritten {
                    self.scope.rewritten = Some(self.with_query(path));
                }
                return Ok(());
            }
            let from = self.route.clone();
            self.taken.truncate(of_host);
            rewritten = self.choose(table)?;
            if from
                .as_ref()
                .zip(self.route.as_ref())
                .is_some_and(|(from, to)| !table.permits(from, to))
            {
                self.route = from;
                return Err(Status::FORBIDDEN);
            }
        }
        Err(Status::INTERNAL_ERROR)
    }

    fn route_steps(&mut self) -> Flowed {
        let Some(script) = self.script() else { return Ok(()) };
        self.adopt_definitions(&script);
        self.phase(&script.route)
    }

    /// Returns the path that the route's pattern rewrites to, if it does.
    fn choose(&mut self, table: &RouteTable) -> Flowed<Option<String>> {
        let candidates = table.candidates(&self.scope.path().ok_or(Status::BAD_REQUEST)?)?;
        let winner = candidates.into_iter().next().ok_or(Status::NOT_FOUND)?;
        self.route = Some(winner.route.clone());
        Ok(winner.rewritten)
    }

    fn script(&self) -> Option<Shared<Script>> {
        self.route.as_ref()?.policy.as_ref()?.script.clone()
    }

    fn adopt_definitions(&mut self, script: &Script) {
        self.scope.definitions = script.definitions.clone().or(self.scope.definitions.take());
    }

    /// After a stop or an answer, only the edits of steps without a condition still count.
    fn phase(&mut self, groups: &[StepGroup]) -> Flowed {
        let mut goes_on = self.answer.is_none();
        for group in groups {
            for (at, Step { when, actions }) in group.iter().enumerate() {
                if let Some(condition) = when
                    && !(goes_on && self.holds(condition)?)
                {
                    continue;
                }
                self.taken.push((group.clone(), at));
                for action in actions {
                    if let (true, Action::Flow(flow)) = (goes_on, action) {
                        goes_on = self.flow(flow)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn holds(&mut self, condition: &Condition) -> Flowed<bool> {
        let subject = condition.subject.expand(&self.scope);
        let holds = match &condition.test {
            Test::IsSet => !matches!(subject.as_slice(), b"" | b"0"),
            Test::Equals(text) => subject == text.expand(&self.scope),
            Test::Matches(pattern) => {
                let is_path = condition.subject.variables().any(|it| *it == Variable::Path);
                self.scope.capture(pattern, &subject, is_path)?
            }
        };
        Ok(holds != condition.negated)
    }

    /// Returns whether the flow goes on.
    fn flow(&mut self, flow: &Flow) -> Flowed<bool> {
        let scope = &self.scope;
        match flow {
            Flow::Answer(status, Some(location)) if status.is_redirect() => {
                self.answer = Some(Answer::redirect(*status, location.url(scope)));
            }
            Flow::Answer(status, body) => {
                // An error without a text gets the usual page, and a success an empty body.
                let body = body.as_ref().map(|body| body.expand(scope)).unwrap_or_default();
                let body = Some(body).filter(|body| !body.is_empty() || *status < Status::MOVED);
                self.answer = Some(Answer { body, ..Answer::bare(*status) });
            }
            Flow::Rewrite { pattern, target, then } => {
                let path = scope.path().unwrap_or_default();
                return Ok(
                    !self.scope.capture(pattern, &path, true)? || self.rewrite(target, *then)
                );
            }
            Flow::Stop => self.has_moved = false,
            Flow::Assign(name, value) => {
                let value = value.expand(scope);
                self.scope.assign(name, value);
                return Ok(true);
            }
            Flow::SetQuery(query) => {
                let (path, query) = (Text::from(Variable::Path).url(scope), query.url(scope));
                self.scope.rewritten =
                    Some(if query.is_empty() { path } else { format!("{path}?{query}") });
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns whether the flow goes on.
    fn rewrite(&mut self, target: &Text, then: AfterRewrite) -> bool {
        let mut url = target.url(&self.scope);
        if target.with_placeholders("_").ends_with('?') {
            url.pop();
        } else {
            url = self.with_query(url);
        }
        if let AfterRewrite::Redirect(status) = then {
            self.answer = Some(Answer::redirect(status, url));
            return false;
        }
        self.scope.rewritten = Some(if url.starts_with('/') { url } else { format!("/{url}") });
        self.scope.is_internal = true;
        self.has_moved = then != AfterRewrite::Stay;
        then == AfterRewrite::Continue
    }

    fn with_query(&self, url: String) -> String {
        match Text::from(Variable::Query).url(&self.scope) {
            query if query.is_empty() => url,
            query => format!("{url}{}{query}", if url.contains('?') { '&' } else { '?' }),
        }
    }
}
