//! Goes through a snippet's directives, and hands each to the code for its kind.

use hawser_model::script::Step;

use super::advice::{DROPPED, HARMLESS, OFF_ANYWAY, instead};
use super::compiler::Compiler;
use super::limits::{access_rules, limit};
use super::syntax::{self, Directive};
use super::translated::{Context, Snippet};
use crate::quoted;

use crate::values::variables;

pub const MAX_BYTES: usize = 32 << 10;

/// `inherited` lists the variables that another snippet assigns. An `Err` names the line and the
/// remedy.
pub fn translate(source: &str, context: Context, inherited: &[String]) -> Result<Snippet, String> {
    let directives = syntax::parse(source)?;
    let mut compiler = Compiler {
        own: inherited.to_vec(),
        from_auth: Vec::new(),
        patterns: 0,
        nested: 0,
        top: context,
        dropped: Vec::new(),
    };
    if context != Context::Auth {
        compiler.own.extend(variables::ROUTE_VARIABLES.map(str::to_owned));
    }
    let snippet = compiler.block(&directives, context)?;
    Ok(Snippet { variables: compiler.own, dropped: compiler.dropped, ..snippet })
}

/// An error that already names its line passes unchanged through the blocks around it.
enum Failure {
    Here(String),
    Within(String),
}

impl<T: Into<String>> From<T> for Failure {
    fn from(remedy: T) -> Self {
        Self::Here(remedy.into())
    }
}

impl Compiler {
    fn block(&mut self, directives: &[Directive], context: Context) -> Result<Snippet, String> {
        let mut snippet = Snippet::default();
        for directive in directives {
            self.directive(directive, context, &mut snippet).map_err(|failure| match failure {
                Failure::Here(remedy) => {
                    format!("line {}: {}: {remedy}", directive.line, quoted(&directive.name))
                }
                Failure::Within(message) => message,
            })?;
        }
        Ok(snippet)
    }

    fn directive(
        &mut self,
        directive: &Directive,
        context: Context,
        out: &mut Snippet,
    ) -> Result<(), Failure> {
        use Context::*;
        let (name, arguments) = (
            directive.name.as_str(),
            Vec::from_iter(directive.arguments.iter().map(String::as_str)),
        );
        let among = |all: &[&str]| {
            all.iter()
                .any(|it| it.strip_suffix('*').map_or(*it == name, |start| name.starts_with(start)))
        };
        match (name, arguments.as_slice(), &directive.block, context) {
            ("if", _, Some(block), Server | Route | Location) => {
                let when = Some(self.condition(&arguments)?);
                let inner = self.block(block, Condition).map_err(Failure::Within)?;
                let actions = inner.steps.into_iter().flat_map(|step| step.actions).collect();
                out.steps.push(Step { when, actions });
            }
            ("location", _, Some(block), Server | Route) => {
                let (rule, label) = self.location_match(&arguments)?;
                let inner = self.block(block, Location).map_err(Failure::Within)?;
                self.add_location(rule, label, inner, out)?;
            }
            (_, _, Some(_), _) => return Err(instead(name).into()),
            ("proxy_hide_header", [header], _, _) if header.eq_ignore_ascii_case("upgrade") => {}
            ("access_log", ["off"], _, Server | Route) => out.unlogged = true,
            _ if among(&HARMLESS) || (among(&OFF_ANYWAY) && arguments == ["off"]) => {}
            _ if among(&DROPPED) => {
                self.dropped.push(format!("line {}: {}", directive.line, quoted(name)))
            }
            ("proxy_pass_request_body", ["off"], _, Auth) => {}
            ("proxy_set_header" | "grpc_set_header", [name, value], _, Server | Route | Auth) => {
                self.request_header(name, value, context, out)?
            }
            (_, _, _, Auth) => {
                return Err(
                    "only proxy_set_header is understood in an auth snippet; remove it".into()
                );
            }
            ("allow" | "deny", [who], _, Server | Route | Location) => {
                out.access.extend(access_rules(name, who)?);
            }
            (_, [..], _, Server | Route) if limit(name, &arguments, out)? => {}
            _ if self.flow(name, &arguments, context, out)?
                || self.headers(name, &arguments, context, out)? => {}
            _ => return Err(instead(name).into()),
        }
        Ok(())
    }
}
