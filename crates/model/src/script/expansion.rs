//! Text with its variables filled in, in a form that is safe where it goes.

use super::scope::Scope;
use super::text::{Piece, Text, Variable};
use crate::encode_path;

/// Each expansion stops growing here, so that variables made of variables cannot explode.
const MAX_EXPANSION: usize = 32 << 10;

impl Text {
    pub fn expand(&self, scope: &Scope) -> Vec<u8> {
        self.expand_with(scope, |_, value, _| value)
    }

    /// Expands the text so that it is safe as a header's value, whatever the client sent.
    pub fn header(&self, scope: &Scope) -> Vec<u8> {
        escape(self.expand(scope).trim_ascii(), |byte| byte.is_ascii_control())
    }

    /// Expands the text so that it is safe in a request line. What was decoded for matching is
    /// encoded again.
    pub fn url(&self, scope: &Scope) -> String {
        let expanded = self.expand_with(scope, |variable, value, before| {
            match (scope.is_decoded(variable), before.contains(&b'?')) {
                (false, _) => value,
                (true, false) => encode_path(&value).into(),
                (true, true) => {
                    escape(encode_path(&value).as_bytes(), |byte| b"&+;".contains(&byte))
                }
            }
        });
        String::from_utf8_lossy(&escape(&expanded, |byte| !byte.is_ascii_graphic())).into_owned()
    }

    fn expand_with(
        &self,
        scope: &Scope,
        treat: impl Fn(&Variable, Vec<u8>, &[u8]) -> Vec<u8>,
    ) -> Vec<u8> {
        let mut out = Vec::new();
        for piece in &self.0 {
            match piece {
                Piece::Literal(text) => out.extend(text.as_bytes()),
                Piece::Variable(variable) => {
                    out.extend(treat(variable, scope.read(variable), &out))
                }
            }
            if out.len() > MAX_EXPANSION {
                break;
            }
        }
        out
    }
}

fn escape(text: &[u8], is_unsafe: impl Fn(u8) -> bool) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    for &byte in text {
        if is_unsafe(byte) {
            out.extend(percent_encoding::percent_encode_byte(byte).as_bytes());
        } else {
            out.push(byte);
        }
    }
    out
}
