//! PEM as people paste it. The `pem` crates stop at indentation or a missing line break, and keep
//! headers that OpenSSL then trips over.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

pub struct Block<'a> {
    pub label: &'a str,
    pub body: &'a str,
}

impl Block<'_> {
    pub fn der(&self) -> Option<Vec<u8>> {
        STANDARD.decode(self.body.split_whitespace().collect::<String>()).ok()
    }
}

pub fn blocks(text: &str) -> impl Iterator<Item = Block<'_>> {
    text.split("-----BEGIN ").skip(1).map(|rest| {
        let (label, rest) = rest.split_once("-----").unwrap_or_default();
        let (body, _) = rest.split_once("-----END ").unwrap_or_default();
        Block { label, body }
    })
}

pub fn encode(label: &str, der: &[u8]) -> String {
    // PEM has 64 characters a line, which is 48 bytes in Base64.
    let lines: String = der.chunks(48).map(|line| STANDARD.encode(line) + "\n").collect();
    format!("-----BEGIN {label}-----\n{lines}-----END {label}-----\n")
}
