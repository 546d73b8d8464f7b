//! `return`, `rewrite`, `break` and `set`.

use hawser_model::Case;
use hawser_model::script::{AfterRewrite, Condition, Flow, Status, Step, Test, Variable};

use super::compiler::Compiler;
use super::translated::{Context, Snippet};
use crate::values::{scalars, variables};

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
        let status = |raw| scalars::status(raw, "a status from 200 to 599", |_| true);
        match (name, arguments) {
            ("return", [url]) if url.contains("://") || url.starts_with("$scheme") => {
                out.push(Flow::Answer(Status::FOUND, Some(self.text(url)?)))
            }
            ("return", [code]) => out.push(Flow::Answer(status(code)?, None)),
            ("return", [code, text]) => {
                let status = status(code)?;
                let text = if status.is_redirect() { self.text(text) } else { self.body(text) };
                out.push(Flow::Answer(status, Some(text?)))
            }
            ("internal", []) if context == Context::Location => {
                let when = Condition {
                    subject: Variable::IsInternal.into(),
                    test: Test::IsSet,
                    negated: true,
                };
                let actions = vec![Flow::Answer(Status::NOT_FOUND, None).into()];
                out.steps.insert(0, Step { when: Some(when), actions });
            }
            ("break", []) => out.push(Flow::Stop),
            ("set", ["$args", value]) => out.push(Flow::SetQuery(self.text(value)?)),
            ("rewrite", [source, target, flag @ ..]) if self.top != Context::Auth => {
                let (pattern, target) =
                    (self.pattern(source, Case::Sensitive)?, self.text(target)?);
                let then = match flag {
                    ["permanent"] => AfterRewrite::Redirect(Status::MOVED),
                    ["redirect"] => AfterRewrite::Redirect(Status::FOUND),
                    [] | ["last" | "break"] if variables::is_absolute(&target) => {
                        AfterRewrite::Redirect(Status::FOUND)
                    }
                    [] => AfterRewrite::Continue,
                    ["last"] => AfterRewrite::Reroute,
                    ["break"] => AfterRewrite::Stay,
                    _ => {
                        return Err(
                            "end it with last, break, redirect or permanent, or with nothing"
                                .to_owned(),
                        );
                    }
                };
                out.push(Flow::Rewrite { pattern, target, then });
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

                out.push(Flow::Assign(name.into(), self.text(value)?));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
