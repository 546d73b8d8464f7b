//! Reads a file of YAML or JSON into documents.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;
use serde_saphyr::Spanned;

/// The limits keep a damaged or hostile file from using up the memory or the stack.
const MAX_BYTES: u64 = 64 << 20;
const MAX_DEPTH: usize = 64;
const MAX_ALIASED_NODES: usize = 100_000;
const HOW_TO_SAVE: &str = "save it as UTF-8, or as UTF-16 with a byte-order mark";

pub struct Document {
    /// As `FILE:LINE`.
    pub place: String,
    pub value: Value,
}

/// Reads a file, or standard input for `-`. Empty documents are left out.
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
    // This reads UTF-8, or the encoding that a byte-order mark names.
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        let line = text.lines().take_while(|line| !line.contains('\u{fffd}')).count() + 1;
        bail!(
            "{name}:{line}: this is not text: it holds bytes that are not valid {}, such as an accent \
             saved as Latin-1; {HOW_TO_SAVE}",
            encoding.name()
        );
    }
    let text = separate_json_values(&text);
    let documents = yaml(&text)
        .map_err(|(line, cause)| anyhow!("{name}:{line}: {cause}{}", remedy(&text, line)))?;
    let found = documents.into_iter().filter(|(_, value)| !value.is_null());
    Ok(found.map(|(line, value)| Document { place: format!("{name}:{line}"), value }).collect())
}

/// JSON is YAML, except that `jq` prints one value after another without a `---` between them.
fn separate_json_values(text: &str) -> String {
    let mut follows_value = false;
    let lines = text.split_inclusive('\n').flat_map(|line| {
        let separator = if follows_value && line.starts_with(['{', '[']) { "--- " } else { "" };
        if !line.trim().is_empty() {
            follows_value = line.trim_end().ends_with(['}', ']']);
        }
        [separator, line]
    });
    lines.collect()
}

/// What to add to a syntax error, where the line shows a common mistake.
fn remedy(text: &str, line: usize) -> String {
    match text.lines().nth(line.saturating_sub(1)) {
        Some(line) if line.contains('\0') => format!("; this is not text, so {HOW_TO_SAVE}"),
        Some(line) if line.contains("{{") => {
            "; if this is a chart, pass the output of helm template".to_owned()
        }
        _ => String::new(),
    }
}

/// Each document comes with the line at which it starts, and an error with the line at fault.
fn yaml(text: &str) -> Result<Vec<(usize, Value)>, (usize, String)> {
    if let Some(line) = second_kind(text) {
        return Err((line, "a second object starts here; put a line `---` before it".to_owned()));
    }
    // The parser's default budgets are too small for a large cluster's dump, so they follow the
    // size of the text. Aliases have a limit of their own, since they multiply what the text holds.
    let room = text.len().max(1 << 20);
    let options = serde_saphyr::options! {
        // In an annotation, `on` and `010` stand for those very characters.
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

/// Finds the line of a second `kind` within one document. Charts do repeat keys, so the last one
/// wins, but a repeated `kind` means a missing `---` and would lose a whole object.
fn second_kind(text: &str) -> Option<usize> {
    let mut has_kind = false;
    for (number, line) in (1..).zip(text.lines()) {
        if line.starts_with("---") || line.starts_with("...") {
            has_kind = false;
        } else if line.starts_with("kind:") {
            if has_kind {
                return Some(number);
            }
            has_kind = true;
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    const MANIFEST: &str = "kind: ConfigMap\ndata: {name: café}\n";

    fn read_bytes(bytes: &[u8]) -> Result<Vec<Value>, String> {
        let mut file = tempfile::Builder::new().suffix(".yaml").tempfile().unwrap();
        file.write_all(bytes).unwrap();
        let documents = read(file.path()).map_err(|error| error.to_string())?;
        Ok(documents.into_iter().map(|document| document.value).collect())
    }

    fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(to_bytes).collect()
    }

    #[test]
    fn a_byte_order_mark_says_how_the_text_is_encoded() {
        let marked = format!("\u{feff}{MANIFEST}");
        let expected = serde_json::json!({"kind": "ConfigMap", "data": {"name": "café"}});
        for bytes in [
            marked.clone().into(),
            utf16(&marked, u16::to_le_bytes),
            utf16(&marked, u16::to_be_bytes),
        ] {
            assert_eq!(read_bytes(&bytes), Ok(vec![expected.clone()]));
        }
    }

    #[test]
    fn json_values_on_lines_of_their_own_are_separate_documents() {
        for text in ["{}\n{}", "{} \r\n{}\n", "{\n}\n\n{\n}\n", "[{}]\n[{}]\n"] {
            assert_eq!(read_bytes(text.as_bytes()).map(|values| values.len()), Ok(2), "{text}");
        }
    }

    #[test]
    fn bytes_that_are_not_text_are_an_error_that_names_the_file_and_the_remedy() {
        let inputs: [&[u8]; 5] = [
            b"kind: ConfigMap\ndata: {name: caf\xe9}\n",
            b"\x1f\x8b\x08\0",
            b"kind: ConfigMap\n\0\n---\nkind: Secret\n",
            &utf16("kind: ConfigMap\n", u16::to_le_bytes),
            &utf16("kind: ConfigMap\n", u16::to_be_bytes),
        ];
        for bytes in inputs {
            let error = read_bytes(bytes).unwrap_err();
            assert!(
                [".yaml", "is not text", HOW_TO_SAVE].iter().all(|part| error.contains(part)),
                "{error}"
            );
        }
    }
}
