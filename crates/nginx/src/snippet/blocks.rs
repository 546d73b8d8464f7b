//! `if`, `location` and `limit_except`.

use hawser_model::policy::{Access, AccessRule};
use hawser_model::script::{Action, Condition, Edit, Flow, Run, Status, Step, Test, Variable};
use hawser_model::{Case, PathMatch, Pattern, Shared, UrlPath};

use super::compiler::Compiler;
use super::syntax::Directive;
use super::translated::{Context, Location, LocationMatch, Snippet};

impl Compiler {
    /// Reads the arguments of `if`, which still have their brackets.
    pub(super) fn condition(&mut self, arguments: &[&str]) -> Result<Condition, String> {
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
        Ok(Condition { subject, test, negated: operator.starts_with('!') })
    }

    /// Reads the arguments of `location` into what it matches, and a path that labels its route.
    pub(super) fn location_match(
        &mut self,
        arguments: &[&str],
    ) -> Result<(LocationMatch, UrlPath), String> {
        let path = |raw: &str| {
            raw.parse::<UrlPath>().map_err(|error| format!("its path cannot be used: {error}"))
        };
        let starting = |path: &UrlPath| Pattern::starting_with(path.as_str(), Case::Sensitive);
        Ok(match *arguments {
            ["=", raw] => (LocationMatch::Exact(PathMatch::Exact(path(raw)?)), path(raw)?),
            [name] if let Some(hidden) = Run::named_path(name) => {
                let hidden = UrlPath::of_pattern(&hidden)
                    .map_err(|error| format!("its name cannot be used: {error}"))?;
                (LocationMatch::Exact(PathMatch::Exact(hidden)), UrlPath::root())
            }
            [raw] | ["^~", raw] => (LocationMatch::Prefix(starting(&path(raw)?)), path(raw)?),
            [operator @ ("~" | "~*"), source] => {
                let pattern = self.pattern(
                    source,
                    if operator == "~" { Case::Sensitive } else { Case::Ignored },
                )?;
                let label = path(&pattern.literal_start()).unwrap_or_else(|_| UrlPath::root());
                (LocationMatch::Pattern(pattern), label)
            }
            _ => return Err("write location PATH, or with =, ^~, ~ or ~* before it".into()),
        })
    }

    pub(super) fn limit_except(&mut self, methods: &[&str], block: &[Directive]) -> Edit {
        let mut except =
            Vec::from_iter(methods.iter().map(|it| it.to_ascii_uppercase().into_boxed_str()));
        if except.iter().any(|method| &**method == "GET") {
            except.push("HEAD".into());
        }
        let inner = self.block(block, Context::Location);
        if let Some(first) = block.first().filter(|_| !inner.steps.is_empty()) {
            self.errors.push(format!(
                "line {}: limit_except takes only allow and deny; move the rest",
                first.line
            ));
        }
        Edit::Restrict { except, access: Shared::new(Access::first_match(inner.access)) }
    }

    /// `inner` is the location's translated block.
    pub(super) fn add_location(
        &mut self,
        (rule, label): (LocationMatch, UrlPath),
        inner: Snippet,
        out: &mut Snippet,
    ) -> Result<(), String> {
        if self.top == Context::Server {
            out.locations.push(Location { rule, label, steps: inner.steps, access: inner.access });
            return Ok(());
        }
        // Within a route, a location becomes a condition on the path. `deny all` gives one rule for
        // each of the two address families.
        let is_closed = inner.access.len() == 2
            && inner
                .access
                .iter()
                .all(|(it, verdict)| it.prefix_len() == 0 && *verdict == AccessRule::Deny);
        if inner.steps.iter().any(|step| step.when.is_some())
            || !(is_closed || inner.access.is_empty())
        {
            return Err(
                "here it may hold no if, and no ranges but \"deny all\"; move it to a server-snippet".into(),
            );
        }
        // A location has no pod of its own, so what it neither answers nor rewrites gets 404.
        let status = if is_closed { Status::FORBIDDEN } else { Status::NOT_FOUND };
        let denial = [Action::Flow(Flow::Answer(status, None))];
        let pattern = match rule {
            LocationMatch::Exact(path) => Pattern::equal_to(path.path(), Case::Sensitive),
            LocationMatch::Prefix(pattern) | LocationMatch::Pattern(pattern) => pattern,
        };
        let when = Some(Condition {
            subject: Variable::Path.into(),
            test: Test::Matches(pattern),
            negated: false,
        });
        let actions = inner.steps.into_iter().flat_map(|step| step.actions).chain(denial).collect();
        // nginx chooses a location before it runs any directive around it, so its step goes first.
        out.steps.insert(self.nested.min(out.steps.len()), Step { when, actions });
        self.nested += 1;
        Ok(())
    }
}
