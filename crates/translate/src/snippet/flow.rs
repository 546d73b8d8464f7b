//! `return`, `rewrite`, `set`, `if` and `location`.

use hawser_model::policy::Verdict;
use hawser_model::script::{Action, Condition, Flow, Status, Step, Test, Variable};
use hawser_model::{Case, PathMatch, Pattern, UrlPath};

use super::syntax::Directive;
use super::{Compiler, Context, Failure, Location, Place, Snippet};
use crate::values::{scalars, variables};

const MAX_PATTERNS: usize = 32;
/// Setting these would have changed what ingress-nginx does.
const INTERNAL_VARIABLES: [&str; 6] =
    ["proxy_", "pass_", "service_", "location_", "balancer_", "limit_rate"];

impl Compiler {
    /// Returns whether it was one of these directives.
    pub(super) fn flow(
        &mut self,
        name: &str,
        arguments: &[&str],
        context: Context,
        out: &mut Snippet,
    ) -> Result<bool, String> {
        let status = |raw| scalars::status(raw, "a status that HTTP defines", |_| true);
        match (name, arguments) {
            ("return", [url]) if url.contains("://") => {
                out.push(Flow::Answer(Status::FOUND, Some(self.text(url)?)))
            }
            ("return", [code]) => out.push(Flow::Answer(status(code)?, None)),
            ("return", [code, text]) => {
                out.push(Flow::Answer(status(code)?, Some(self.text(text)?)))
            }
            ("internal", []) if context == Context::Location => {
                out.push(Flow::Answer(status("404")?, None))
            }
            ("rewrite", [source, target, flag @ ..]) => {
                let (pattern, target) =
                    (self.pattern(source, Case::Sensitive)?, self.text(target)?);
                let redirect = match flag {
                    ["permanent"] => Some(Status::MOVED),
                    ["redirect"] => Some(Status::FOUND),
                    [] | ["last" | "break"] if variables::is_absolute(&target) => Some(Status::FOUND),
                    ["break"] if self.top == Context::Route => None,
                    _ => return Err("it would route the request again, which is not supported; end it with redirect or permanent, or with break in a configuration-snippet".to_owned()),
                };
                out.push(Flow::Rewrite { pattern, target, redirect });
            }
            ("set", [variable, value]) => {
                let is_own = |name: &&str| {
                    variables::built_in(name).is_none()
                        && !INTERNAL_VARIABLES.iter().any(|it| name.starts_with(it))
                };
                let name = variable
                    .strip_prefix('$')
                    .filter(is_own)
                    .ok_or("only a variable of your own can be set; choose another name")?;
                self.own.push(name.to_owned());
                out.push(Flow::Assign(name.into(), self.text(value)?));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn conditional(
        &mut self,
        arguments: &[&str],
        block: &[Directive],
        out: &mut Snippet,
    ) -> Result<(), Failure> {
        const FORMS: &str = "write the condition as ($variable), or with =, !=, ~, ~*, !~ or !~*";
        let mut words = arguments.to_vec();
        let first = words.first_mut().ok_or(FORMS)?;
        *first = first.strip_prefix('(').ok_or(FORMS)?;
        let last = words.last_mut().ok_or(FORMS)?;
        *last = last.strip_suffix(')').ok_or(FORMS)?;
        // A bracket that stood alone leaves an empty word, and so does a comparison with "".
        words.pop_if(|last| last.is_empty());
        let words = words.strip_prefix(&[""]).unwrap_or(&words);
        let (subject, operator, test) = match *words {
            [subject] => (subject, "", Test::IsSet),
            [subject, operator @ ("=" | "!="), value] => {
                (subject, operator, Test::Equals(self.text(value)?))
            }
            [subject, operator @ ("~" | "!~"), source] => {
                (subject, operator, Test::Matches(self.pattern(source, Case::Sensitive)?))
            }
            [subject, operator @ ("~*" | "!~*"), source] => {
                (subject, operator, Test::Matches(self.pattern(source, Case::Ignored)?))
            }
            _ => return Err(FORMS.into()),
        };
        let subject = Some(self.text(subject)?).filter(|text| !text.is_constant()).ok_or(FORMS)?;
        let inner = self.block(block, Context::Condition).map_err(Failure::Within)?;
        let when = Some(Condition { subject, test, negated: operator.starts_with('!') });
        out.steps.push(Step {
            when,
            actions: inner.steps.into_iter().flat_map(|step| step.actions).collect(),
        });
        Ok(())
    }

    pub(super) fn location(
        &mut self,
        arguments: &[&str],
        block: &[Directive],
        out: &mut Snippet,
    ) -> Result<(), Failure> {
        let path = |raw: &str| {
            raw.parse::<UrlPath>().map_err(|error| format!("its path cannot be used: {error}"))
        };
        let starting = |path: &UrlPath| Pattern::starting_with(path.as_str(), Case::Sensitive);
        let (place, label) = match *arguments {
            ["=", raw] => (Place::Exact(PathMatch::Exact(path(raw)?)), path(raw)?),
            [raw] | ["^~", raw] => (Place::Prefix(starting(&path(raw)?)), path(raw)?),
            [operator @ ("~" | "~*"), source] => {
                let pattern = self.pattern(
                    source,
                    if operator == "~" { Case::Sensitive } else { Case::Ignored },
                )?;
                let label = path(&pattern.literal_start()).unwrap_or_else(|_| UrlPath::root());
                (Place::Pattern(pattern), label)
            }
            _ => return Err("write location PATH, or with =, ^~, ~ or ~* before it".into()),
        };
        let inner = self.block(block, Context::Location).map_err(Failure::Within)?;
        if !inner.protects() {
            return Err("only one that answers or denies is understood; for the rest, add a path to an Ingress".into());
        }
        if self.top == Context::Server {
            out.locations.push(Location { place, label, steps: inner.steps, access: inner.access });
            return Ok(());
        }
        // Within a route, it is a condition on the path.
        let is_closed = inner.access.len() == 2
            && inner
                .access
                .iter()
                .all(|(it, verdict)| it.prefix_len() == 0 && *verdict == Verdict::Deny);
        if inner.steps.iter().any(|step| step.when.is_some())
            || !(is_closed || inner.access.is_empty())
        {
            return Err(
                "here it may hold only return or \"deny all\"; move it to a server-snippet".into(),
            );
        }
        let denial = is_closed.then_some(Action::Flow(Flow::Answer(Status::FORBIDDEN, None)));
        let pattern = match place {
            Place::Exact(path) => Pattern::equal_to(path.path(), Case::Sensitive),
            Place::Prefix(pattern) | Place::Pattern(pattern) => pattern,
        };
        let when = Some(Condition {
            subject: Variable::Path.into(),
            test: Test::Matches(pattern),
            negated: false,
        });
        let actions = inner.steps.into_iter().flat_map(|step| step.actions).chain(denial).collect();
        // nginx chooses it before it runs any directive around it.
        out.steps.insert(self.nested.min(out.steps.len()), Step { when, actions });
        self.nested += 1;
        Ok(())
    }

    fn pattern(&mut self, source: &str, case: Case) -> Result<Pattern, String> {
        self.patterns += 1;
        if self.patterns > MAX_PATTERNS {
            return Err(format!(
                "a snippet may hold {MAX_PATTERNS} regular expressions; join some with |"
            ));
        }
        Pattern::search(source, case).map_err(|error| error.to_string())
    }
}
