//! A tree that finds the usual rewrite, `/api(/|$)(.*)` to `/$2`, without trying a list of patterns.
//!
//! A request is looked up as `TABLE PATH /` in lower case, and the longest key that starts it wins.
//! The list of patterns gives the first match instead, and the tree must never disagree with it. So
//! the literal start of every pattern is a key too, whose value sends the request to the list.

use std::collections::BTreeMap;

use hawser_model::{PatternRoute, PatternTable, Shared};

use super::entry::Entry;
use super::routes;

pub const MAP: &str = "maps/shortcuts.map";
const TRY_THE_LIST: &str = "-";

pub fn entries(table: &Shared<PatternTable>) -> Vec<Entry> {
    let mut tree = BTreeMap::new();
    for entry in table.routes() {
        let start = plain_start(entry);
        let shortcut = stripping_rewrite(entry, &start).filter(|_| {
            // A key that starts this one stands for an earlier pattern, which may match too.
            let key = format!("{start}/");
            (0..=key.len()).filter_map(|end| key.get(..end)).all(|it| !tree.contains_key(it))
        });
        if let Some(new_start) = shortcut {
            let route = routes::value(table.host(), &entry.route, None, None);
            tree.insert(format!("{start}/"), format!("{route}|{}/{new_start}", start.len() + 1));
        }
        tree.entry(start).or_insert_with(|| TRY_THE_LIST.to_owned());
    }
    if tree.values().all(|value| value == TRY_THE_LIST) {
        return Vec::new();
    }
    let field = routes::table_field(table);
    tree.into_iter().map(|(key, value)| Entry::new(MAP, format!("{field}{key}"), value)).collect()
}

/// What every match starts with, in lower case, as far as a map's key can hold that.
fn plain_start(entry: &PatternRoute) -> String {
    let is_plain = |c: &char| c.is_ascii_alphanumeric() || "/-_.~".contains(*c);
    entry.pattern.literal_start().to_ascii_lowercase().chars().take_while(is_plain).collect()
}

/// If the entry replaces `start` and the `/` after it, the text that takes their place, without the
/// first `/`.
fn stripping_rewrite<'a>(entry: &'a PatternRoute, start: &str) -> Option<&'a str> {
    let literal = entry.pattern.source().strip_suffix("(/|$)(.*)")?;
    // An unescaped `.` is not a part of the literal start, so it fails this test too.
    let is_literal = literal.replace(r"\.", ".").eq_ignore_ascii_case(start);
    let new_start = entry.rewrite.as_ref()?.as_str().strip_suffix("$2")?;
    (is_literal && entry.pattern.ignores_case() && !new_start.contains('$'))
        .then(|| new_start.strip_prefix('/').unwrap_or(new_start))
}
