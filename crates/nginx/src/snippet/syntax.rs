//! nginx's syntax: words, quotes, escapes, comments and blocks.

use std::iter::Peekable;
use std::str::Chars;

/// A `location` with an `if` inside.
const MAX_DEPTH: usize = 2;
/// The operator's snippet has blocks that are skipped, so this only keeps the stack small.
const MAX_HTTP_DEPTH: usize = 16;
const MAX_DIRECTIVES: usize = 500;
/// Each row of a table counts as one.
const MAX_HTTP_DIRECTIVES: usize = 20_000;

#[derive(Debug, PartialEq, Eq)]
pub struct Directive {
    pub line: usize,
    pub name: String,
    pub arguments: Vec<String>,
    pub block: Option<Vec<Directive>>,
}

struct Parser<'a> {
    chars: Peekable<Chars<'a>>,
    line: usize,
    directives: usize,
    max_depth: usize,
    max_directives: usize,
}

/// An `Err` starts with the line.
pub fn parse(source: &str, is_http: bool) -> Result<Vec<Directive>, String> {
    let (max_depth, max_directives) =
        if is_http { (MAX_HTTP_DEPTH, MAX_HTTP_DIRECTIVES) } else { (MAX_DEPTH, MAX_DIRECTIVES) };
    let mut parser = Parser {
        chars: source.chars().peekable(),
        line: 1,
        directives: 0,
        max_depth,
        max_directives,
    };
    parser.block(0).map_err(|(line, error)| format!("line {line}: {error}"))
}

impl Parser<'_> {
    fn next(&mut self) -> Option<char> {
        self.chars.next().inspect(|c| self.line += usize::from(*c == '\n'))
    }

    fn block(&mut self, depth: usize) -> Result<Vec<Directive>, (usize, String)> {
        let (mut all, mut words, mut line) = (Vec::new(), Vec::new(), self.line);
        loop {
            if words.is_empty() {
                line = self.line;
            }
            let fail = |error: &str| Err((line, error.to_owned()));
            let block = match self.next() {
                Some(' ' | '\t' | '\r' | '\n') => continue,
                Some('#') => {
                    while self.next().is_some_and(|c| c != '\n') {}
                    continue;
                }
                Some('}') | None if !words.is_empty() => {
                    return fail("a directive is not finished; end it with ';'");
                }
                Some('}') if depth == 0 => return fail("'}' closes nothing; remove it"),
                None if depth > 0 => return fail("a block is not closed; add '}'"),
                Some('}') | None => return Ok(all),
                Some('{')
                    if words.first().is_some_and(|name: &String| name.ends_with("_lua_block")) =>
                {
                    self.skip_code();
                    Some(Vec::new())
                }
                Some('{') if depth == self.max_depth => {
                    return fail("blocks are nested more than two deep; flatten them");
                }
                Some('{') => Some(self.block(depth + 1)?),
                Some(';') => None,
                Some(first) => {
                    words.push(
                        self.word(first)
                            .ok_or((line, "a quote is not closed; close it".to_owned()))?,
                    );
                    continue;
                }
            };
            self.directives += 1;
            let mut arguments = std::mem::take(&mut words).into_iter();
            match arguments.next() {
                _ if self.directives > self.max_directives => {
                    return fail(&format!(
                        "a snippet may hold {} directives; shorten it",
                        self.max_directives
                    ));
                }
                Some(name) => {
                    all.push(Directive { line, name, arguments: arguments.collect(), block })
                }
                None => return fail("';' or '{' follows no directive; remove it"),
            }
        }
    }

    /// Lua is not nginx's syntax, so only its brackets are followed.
    fn skip_code(&mut self) {
        let mut open = 1_usize;
        while open > 0
            && let Some(c) = self.next()
        {
            open = open + usize::from(c == '{') - usize::from(c == '}');
        }
    }

    fn word(&mut self, first: char) -> Option<String> {
        let quote = Some(first).filter(|c| matches!(c, '"' | '\''));
        let (mut word, mut pending) = (String::new(), quote.is_none().then_some(first));
        loop {
            let ends = |c: &char| {
                matches!(c, ' ' | '\t' | '\r' | '\n' | ';') || (*c == '{' && !word.ends_with('$'))
            };
            if pending.is_none() && quote.is_none() && self.chars.peek().is_none_or(ends) {
                return Some(word);
            }
            match pending.take().or_else(|| self.next())? {
                c if Some(c) == quote => return Some(word),
                '\\' => match self.next() {
                    Some(c @ ('"' | '\'' | '\\')) => word.push(c),
                    Some('n') => word.push('\n'),
                    Some('r') => word.push('\r'),
                    Some('t') => word.push('\t'),
                    other => word.extend(['\\'].into_iter().chain(other)),
                },
                c => word.push(c),
            }
        }
    }
}
