//! Goes through a snippet's directives, and hands each to the code for its kind.

use hawser_model::script::Step;

use super::advice::instead;
use super::compiler::Compiler;
use super::limits::{access_rules, annotation, limit};
use super::syntax::{self, Directive};
use super::translated::{Context, Dropped, Loss, Snippet};
use super::{classes, http};
use crate::quoted;
use crate::values::variables;

pub const MAX_BYTES: usize = 32 << 10;
const MAX_ERRORS: usize = 20;

/// `inherited` lists the variables that another snippet assigns. Each error names its line and the remedy.
pub fn translate(
    source: &str,
    context: Context,
    inherited: &[String],
) -> Result<Snippet, Vec<String>> {
    let directives =
        syntax::parse(source, context == Context::Http).map_err(|error| vec![error])?;
    let mut compiler = Compiler {
        own: [inherited, &assigned_in(&directives), &variables::ROUTE_VARIABLES.map(str::to_owned)]
            .concat(),
        auth_cookies: vec!["$auth_cookie".to_owned()],
        patterns: 0,
        nested: 0,
        top: context,
        dropped: Vec::new(),
        warnings: Vec::new(),
        lost: Vec::new(),
        errors: Vec::new(),
    };
    let mut snippet = compiler.block(&directives, context);
    compiler.forget_lost_tables(&mut snippet.definitions);
    compiler.warnings.truncate(MAX_ERRORS);
    compiler.errors.truncate(MAX_ERRORS);
    compiler.own.sort();
    compiler.own.dedup();
    match compiler.errors.is_empty() {
        true => Ok(Snippet {
            variables: compiler.own,
            dropped: compiler.dropped,
            warnings: compiler.warnings,
            lost_variables: compiler.lost,
            ..snippet
        }),
        false => Err(compiler.errors),
    }
}

/// The variables that a snippet assigns. As in nginx, they may be read above that line, and in other snippets.
pub fn assigned(source: &str) -> Vec<String> {
    assigned_in(&syntax::parse(source, false).unwrap_or_default())
}

fn assigned_in(directives: &[Directive]) -> Vec<String> {
    let of_one = |Directive { name, arguments, block, .. }: &Directive| {
        let own = match name.as_str() {
            "set" | "auth_request_set" => arguments.first(),
            "map" | "geo" => arguments.last(),
            _ => None,
        };
        let mut names = assigned_in(block.as_deref().unwrap_or_default());
        names.extend(own.and_then(|it| it.strip_prefix('$')).map(str::to_owned));
        names
    };
    directives.iter().flat_map(of_one).collect()
}

impl Compiler {
    pub(super) fn block(&mut self, directives: &[Directive], context: Context) -> Snippet {
        let mut snippet = Snippet::default();
        for directive in directives {
            let place = || format!("line {}: {}", directive.line, quoted(&directive.name));
            let earlier = self.warnings.len();
            match self.directive(directive, context, &mut snippet) {
                Ok(loss) => self.dropped.extend(loss.map(|loss| Dropped { place: place(), loss })),
                Err(remedy) => self.errors.push(format!("{}: {remedy}", place())),
            }
            // The directives within a block have named their own lines.
            if directive.block.is_none() {
                for warning in self.warnings.iter_mut().skip(earlier) {
                    *warning = format!("{}: {warning}", place());
                }
            }
        }
        snippet
    }

    /// Returns the loss if the directive is left out.
    fn directive(
        &mut self,
        directive: &Directive,
        context: Context,
        out: &mut Snippet,
    ) -> Result<Option<Loss>, String> {
        use Context::*;
        let name = directive.name.as_str();
        let arguments = Vec::from_iter(directive.arguments.iter().map(String::as_str));
        let left_out = || {
            let loss = classes::loss(name, &arguments);
            loss.or_else(|| http::loss(name).filter(|_| context == Http))
                .map(Some)
                .ok_or_else(|| instead(name).to_owned())
        };
        match (name, arguments.as_slice(), &directive.block, context) {
            ("if", _, Some(block), Server | Route | Location | Auth) => {
                let when = self.condition(&arguments);
                let actions = self
                    .block(block, Condition)
                    .steps
                    .into_iter()
                    .flat_map(|step| step.actions)
                    .collect();
                out.steps.push(Step { when: Some(when?), actions });
            }
            ("location", _, Some(block), Server | Route) => {
                let matched = self.location_match(&arguments);
                let inner = self.block(block, Location);
                out.has_plain_prefix |=
                    matches!(arguments.as_slice(), [path] if path.starts_with('/'));
                self.add_location(matched?, inner, out)?;
            }
            ("limit_except", [_, ..], Some(block), Route | Location) => {
                out.push(self.limit_except(&arguments, block))
            }
            ("map" | "geo", _, Some(rows), Http) => {
                out.definitions.extend(self.table(directive, &arguments, rows))
            }
            (_, _, Some(_), _) => return left_out(),
            // Every route sets headers of its own, so nginx never lets one inherit these.
            ("proxy_set_header", _, _, Http) => return Ok(Some(Loss::Unnoticed)),
            ("access_log", ["off"], _, Server | Route) => out.unlogged = true,
            _ if classes::restates_default(name, &arguments) => return Ok(Some(Loss::Unnoticed)),
            ("allow" | "deny", [who], _, Http | Server | Route | Location) => {
                out.access.extend(access_rules(name, who)?)
            }
            (_, _, _, Auth) if is_needless_for_auth(name) => return Ok(Some(Loss::Unnoticed)),
            (_, _, _, Server | Route)
                if limit(name, &arguments, context, out)? || annotation(name, &arguments, out)? => {
            }
            ("set", ["$limit_rate", _], _, _) | ("absolute_redirect", _, _, Location) => {
                return Ok(Some(Loss::Noticed));
            }
            // A location has no pod for these to concern.
            (_, _, _, Location)
                if limit(name, &arguments, context, &mut Snippet::default())?
                    || annotation(name, &arguments, &mut Snippet::default())? =>
            {
                return Ok(Some(Loss::Unnoticed));
            }
            _ if context != Http && self.flow(name, &arguments, context, out)? => {}
            _ if self.headers(name, &arguments, out)?
                || self.responses(name, &arguments, out)? => {}
            _ => return left_out(),
        }
        Ok(None)
    }
}

/// A question to an auth service has no body, is never verified, and has limits of its own.
fn is_needless_for_auth(name: &str) -> bool {
    let starts = [
        "proxy_pass_request_body",
        "proxy_ssl_server_name",
        "proxy_ssl_name",
        "proxy_ssl_protocols",
        "proxy_buffer_size",
        "proxy_request_buffering",
        "proxy_next_upstream",
        "client_max_body_size",
    ];
    starts.iter().any(|start| name.starts_with(start))
        || (name.starts_with("proxy_") && name.ends_with("_timeout"))
}
