//! `return`, `rewrite` and `set`.

use hawser_model::Case;
use hawser_model::script::{Flow, Status};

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
}
