//! The ConfigMap's snippets, and the variables that they give to everything else.

use hawser_nginx::catalogue::settings::*;
use hawser_nginx::catalogue::{Entry, Values};
use hawser_nginx::quoted;
use hawser_nginx::snippet::{self, Context, Loss, Snippet};
use hawser_nginx::values::variables::{ROUTE_VARIABLES, Token, check_known, tokens};

use crate::report::Effect;

/// Each may read the variables of those before it.
pub const SNIPPETS: [(&Entry, Context); 4] = [
    (HTTP_SNIPPET.entry, Context::Http),
    (SERVER_SNIPPET.entry, Context::Server),
    (LOCATION_SNIPPET.entry, Context::Route),
    (GLOBAL_AUTH_SNIPPET.entry, Context::Auth),
];

/// The snippets among these values, in the order of [`SNIPPETS`], and all their variables.
pub fn translate_all(values: &Values) -> ([Snippet; 4], Vec<String>) {
    let mut variables = Vec::from(ROUTE_VARIABLES.map(str::to_owned));
    let snippets = SNIPPETS.map(|(entry, context)| {
        let snippet = values
            .text(entry)
            .and_then(|source| snippet::translate(source, context, &variables).ok());
        variables.extend(snippet.iter().flat_map(|it| it.variables.clone()));
        snippet.unwrap_or_default()
    });
    (snippets, variables)
}

/// Checks a value against the variables of the snippets that `values` has so far.
pub fn check(entry: &Entry, raw: &str, values: &Values) -> Result<(), String> {
    (entry.check)(raw)?;
    match SNIPPETS.iter().find(|(snippet, _)| snippet.name == entry.name) {
        Some((_, context)) => snippet::translate(raw, *context, &translate_all(values).1)
            .map(drop)
            .map_err(|all| all.join("; and ")),
        None if entry.takes_variables() => check_known(raw, &translate_all(values).1),
        None => Ok(()),
    }
}

/// Refuses an `http-snippet` that has lost a table which another key reads. That key holds for every route, and
/// even its last good value would lack the variable.
pub fn check_readers(entry: &Entry, raw: &str, data: &[(&String, &String)]) -> Result<(), String> {
    if entry.name != HTTP_SNIPPET.entry.name {
        return Ok(());
    }
    let http = snippet::translate(raw, Context::Http, &[]).unwrap_or_default();
    let is_lost = |token: &Token| matches!(token, Token::Name(name) if http.lost_variables.iter().any(|it| it == name));
    let may_read = |name: &str| {
        let is_snippet = rank(name) < SNIPPETS.len();
        name != entry.name
            && (is_snippet
                || with_annotation_defaults().any(|it| it.name == name && it.takes_variables()))
    };
    match data.iter().find(|(name, raw)| may_read(name) && tokens(raw).iter().any(is_lost)) {
        Some((name, _)) => Err(format!(
            "{} reads a table that cannot be translated; {}",
            quoted(name),
            http.warnings.join("; and ")
        )),
        None => Ok(()),
    }
}

/// Sorts the keys so that each snippet comes before whatever may read its variables.
pub fn rank(name: &str) -> usize {
    SNIPPETS.iter().position(|(entry, _)| entry.name == name).unwrap_or(SNIPPETS.len())
}

pub fn effect_of(loss: Loss) -> Effect {
    match loss {
        Loss::Noticed => Effect::Ignored,
        Loss::Unnoticed => Effect::Unnoticed,
    }
}
