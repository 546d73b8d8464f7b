//! Reads a pattern far enough to know that it stays inside the group that we put around it.

use std::fmt::Write;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidPattern {
    #[error("the regular expression is over the limit of 4,096 bytes; shorten it")]
    TooLong,
    #[error("the regular expression holds {0}, which is not supported; write it without")]
    Unsupported(&'static str),
    #[error("the regular expression does not compile ({0}); correct it")]
    Syntax(String),
}

/// What may follow `(?`: a plain, look-ahead or atomic group, or a change of case.
const GROUP_STARTS: [&str; 8] = [":", "=", "!", ">", "i)", "-i)", "i:", "-i:"];
/// What may follow a literal in a pattern whose cost is still linear.
const SIMPLE_TAILS: [&str; 14] = [
    "",
    "$",
    ".*",
    "(.*)",
    ".+",
    "(.+)",
    "(.*)$",
    "(/|$)",
    "(/|$)(.*)",
    "($|/)(.*)",
    "/?(.*)",
    "(/.*)?",
    "(/.*)",
    "(?:/|$)",
];

pub struct Reading {
    /// Printable ASCII without spaces. `start` stands where the pattern had `^`.
    pub expression: String,
    /// Whether `|` appears outside any group.
    pub has_alternatives: bool,
}

pub fn read(source: &str, start: &str) -> Result<Reading, InvalidPattern> {
    let (mut expression, mut has_alternatives) = (String::new(), false);
    let (mut rest, mut depth, mut in_class) = (source.as_bytes(), 0_u32, false);
    while let [byte, tail @ ..] = rest {
        rest = tail;
        match (*byte, in_class) {
            (b'\\', _) => {
                let (escaped, tail) =
                    rest.split_first().ok_or(InvalidPattern::Unsupported("a final backslash"))?;
                rest = tail;
                match escaped {
                    b'A' if !in_class => expression += start,
                    _ if !escaped.is_ascii_graphic() => push(&mut expression, *escaped),
                    _ if !escaped.is_ascii_alphanumeric()
                        || b"bBdDsSwWxzZnrt".contains(escaped) =>
                    {
                        expression.extend(['\\', char::from(*escaped)]);
                    }
                    _ => {
                        return Err(InvalidPattern::Unsupported(
                            "a back-reference or a rare escape",
                        ));
                    }
                }
                continue;
            }
            (b'[', false) => {
                in_class = true;
                // At the start of a class, `]` is an ordinary character.
                let opening = if rest.starts_with(b"^]") {
                    "^]"
                } else if rest.starts_with(b"]") {
                    "]"
                } else {
                    ""
                };
                expression += &format!("[{opening}");
                rest = rest.get(opening.len()..).unwrap_or_default();
                continue;
            }
            (b'[', true) if rest.starts_with(b":") => {
                let name = rest
                    .iter()
                    .skip(1)
                    .take_while(|b| b.is_ascii_lowercase() || **b == b'^')
                    .count();
                // The name has `:` before it and `:]` after it.
                let (class, tail) = (rest.split_at_checked(name + 3))
                    .filter(|(class, _)| class.ends_with(b":]"))
                    .ok_or(InvalidPattern::Unsupported("an unfinished [:class:]"))?;
                expression += &format!("[{}", String::from_utf8_lossy(class));
                rest = tail;
                continue;
            }
            (b']', true) => in_class = false,
            (b'^', false) => {
                expression += start;
                continue;
            }
            (b'(', false) => {
                depth += 1;
                rest = group_start(rest)?;
            }
            (b')', false) => depth = depth.saturating_sub(1),
            (b'|', false) => has_alternatives |= depth == 0,
            _ => {}
        }
        push(&mut expression, *byte);
    }
    Ok(Reading { expression, has_alternatives })
}

/// Checks what follows `(`, and returns it without a group's name.
fn group_start(rest: &[u8]) -> Result<&[u8], InvalidPattern> {
    let unsupported = InvalidPattern::Unsupported("a verb, a condition, a comment or recursion");
    let Some(kind) = rest.strip_prefix(b"?") else {
        return if rest.starts_with(b"*") { Err(unsupported) } else { Ok(rest) };
    };
    if GROUP_STARTS.iter().any(|start| kind.starts_with(start.as_bytes())) {
        return Ok(rest);
    }
    if let Some(behind) = kind.strip_prefix(b"<=").or_else(|| kind.strip_prefix(b"<!")) {
        // Only newer releases of PCRE2 accept a look-behind of varying length.
        let is_fixed = behind.iter().take_while(|b| **b != b')').all(|b| !b"?*+{([".contains(b))
            && !behind.windows(2).any(|pair| pair == br"\)");
        return if is_fixed {
            Ok(rest)
        } else {
            Err(InvalidPattern::Unsupported("a look-behind of varying length"))
        };
    }
    // Names would clash where patterns are joined.
    let named =
        kind.strip_prefix(b"<").or_else(|| kind.strip_prefix(b"P<")).ok_or(unsupported.clone())?;
    let length = named.iter().take_while(|b| b.is_ascii_alphanumeric() || **b == b'_').count();
    let body = named.get(length..).and_then(|rest| rest.strip_prefix(b">"));
    body.filter(|body| !matches!(body.first(), Some(b'?' | b'*'))).ok_or(unsupported)
}

fn push(expression: &mut String, byte: u8) {
    if byte.is_ascii_graphic() {
        expression.push(byte.into());
    } else {
        let _ = write!(expression, "\\x{byte:02x}");
    }
}

/// The text that every match starts with, and the rest of the pattern. `any` stands for a `.`,
/// which otherwise ends the text.
pub fn literal_start(source: &str, any: Option<char>) -> (String, &str) {
    let (mut literal, mut rest) = (String::new(), source);
    loop {
        let mut chars = rest.chars();
        let next = match chars.next() {
            Some('\\') => chars.next().filter(char::is_ascii_punctuation),
            Some('.') => any,
            next => next.filter(|c| !"^$|?*+()[]{}".contains(*c)),
        };
        match next.filter(|_| !chars.as_str().starts_with(['?', '*', '+', '{'])) {
            Some(next) => literal.push(next),
            None => return (literal, rest),
        }
        rest = chars.as_str();
    }
}

pub fn is_simple(source: &str) -> bool {
    SIMPLE_TAILS.contains(&literal_start(source, Some('.')).1)
}

pub fn escape(text: &str) -> String {
    let escaped =
        |c: char| (c.is_ascii_punctuation() && c != '/').then_some('\\').into_iter().chain([c]);
    text.chars().flat_map(escaped).collect()
}
