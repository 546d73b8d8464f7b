//! YAML and JSON, as people save them.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;
use serde_saphyr::Spanned;

const MAX_BYTES: u64 = 64 << 20;
const MAX_DEPTH: usize = 64;
const MAX_ALIASED_NODES: usize = 100_000;

pub struct Document {
    /// As `FILE:LINE`.
    pub place: String,
    pub value: Value,
}

/// Without the empty ones.
pub fn read(path: &Path) -> Result<Vec<Document>> {
    let is_stdin = path == Path::new("-");
    let name = if is_stdin { "standard input".to_owned() } else { path.display().to_string() };
    let mut bytes = Vec::new();
    let source: io::Result<Box<dyn Read>> = if is_stdin {
        Ok(Box::new(io::stdin()))
    } else {
        File::open(path).map(|file| Box::new(file) as _)
    };
    source
        .and_then(|source| source.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {name}"))?;
    if bytes.len() as u64 > MAX_BYTES {
        bail!(
            "{name} is over the limit of 64 MiB; split it, or leave out the kinds that are not needed"
        );
    }
    // This follows a byte-order mark, to UTF-16 too.
    let (text, _, _) = encoding_rs::UTF_8.decode(&bytes);
    if text.contains('\0') {
        bail!("{name} is not text; save it as UTF-8, or as UTF-16 with a byte-order mark");
    }
    let documents = json(&text).map_or_else(|| yaml(&text), Ok).map_err(|(line, cause)| {
        let is_template =
            text.lines().nth(line.saturating_sub(1)).is_some_and(|line| line.contains("{{"));
        anyhow!(
            "{name}:{line}: {cause}{}",
            if is_template { "; if this is a chart, pass the output of helm template" } else { "" }
        )
    })?;
    let found = documents.into_iter().filter(|(_, value)| !value.is_null());
    Ok(found.map(|(line, value)| Document { place: format!("{name}:{line}"), value }).collect())
}

/// `jq` prints one object after another, which is not YAML.
fn json(text: &str) -> Option<Vec<(usize, Value)>> {
    let (mut values, mut all) = (serde_json::Deserializer::from_str(text).into_iter(), Vec::new());
    let (mut line, mut counted) = (1, 0);
    loop {
        let start = text.len() - text.get(values.byte_offset()..)?.trim_start().len();
        line += text.get(counted..start)?.matches('\n').count();
        counted = start;
        let Some(value) = values.next() else { return Some(all) };
        all.push((line, value.ok()?));
    }
}

fn yaml(text: &str) -> Result<Vec<(usize, Value)>, (usize, String)> {
    if let Some(line) = second_kind(text) {
        return Err((line, "a second object starts here; put a line `---` before it".to_owned()));
    }
    // The bytes bound the nodes. Aliases have a limit of their own, since they multiply.
    let room = text.len().max(1 << 20);
    let options = serde_saphyr::options! {
        // `on` and `010` mean that text in an annotation.
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        underscored_numbers_as_strings: true,
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_ALIASED_NODES },
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            max_documents: room,
            max_events: 2 * room,
            max_nodes: room,
            max_total_scalar_bytes: 4 * room,
            max_total_comment_bytes: room,
            max_buffered_comment_events: room,
            enforce_alias_anchor_ratio: false,
        },
    };
    let documents: Vec<Spanned<Value>> =
        serde_saphyr::from_str_multiple_with_options(text, options).map_err(|error| {
            let cause = match error.to_string() {
                text if text.contains("budget") || text.contains("limit") => format!(
                    "it has more than {MAX_DEPTH} levels, or its aliases stand for more than {MAX_ALIASED_NODES} values; simplify it"
                ),
                text => text,
            };
            (error.location().map_or(1, |at| at.line() as usize), cause)
        })?;
    Ok(documents
        .into_iter()
        .map(|document| (document.referenced.line() as usize, document.value))
        .collect())
}

/// Charts do repeat keys, so the last one wins. But a repeated `kind` would lose a whole object.
fn second_kind(text: &str) -> Option<usize> {
    let mut has_kind = false;
    let is_second = |line: &str| {
        has_kind &= !line.starts_with("---") && !line.starts_with("...");
        line.starts_with("kind:") && std::mem::replace(&mut has_kind, true)
    };
    text.lines().position(is_second).map(|at| at + 1)
}
