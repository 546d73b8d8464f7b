//! A request as scripts and auth see it.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::SystemTime;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, percent_encode};

pub(crate) const RESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// The punctuation that stays unescaped in a path. `templates/parts/policy/edits.tera` leaves the
/// same characters alone.
const UNESCAPED_IN_PATHS: &[u8] = b"/:@!$&'()*+,;=";

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// Whether the connection itself is TLS.
    pub tls: bool,
    /// The path and query as they were sent.
    pub target: Vec<u8>,
    pub client: IpAddr,
    /// The headers as the backend would get them, but with `Host` as it was sent. Names are in
    /// lower case.
    pub headers: Vec<(String, Vec<u8>)>,
    /// The client's own copies of [`Self::SET_BY_PROXY`].
    pub sent: Vec<(String, Vec<u8>)>,
    /// Only those that are known, and only for a policy that reads some.
    pub facts: BTreeMap<Fact, Vec<u8>>,
    pub time: SystemTime,
}

/// What the proxy knows of a request's connection. The client's certificate counts only where the
/// host asks for one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fact {
    /// Such as `HTTP/1.1`.
    Protocol,
    ClientPort,
    /// The address that connected, which may be a proxy's.
    Peer,
    ServerAddress,
    TlsProtocol,
    TlsCipher,
    Sni,
    Alpn,
    /// The name of the proxy's own machine.
    Hostname,
    /// `SUCCESS`, or `FAILED:` and the reason.
    Verification,
    Subject,
    Issuer,
    Serial,
    Fingerprint,
    /// DER in Base64.
    Certificate,
}

impl Fact {
    pub const ALL: [Self; 15] = [
        Self::Protocol,
        Self::ClientPort,
        Self::Peer,
        Self::ServerAddress,
        Self::TlsProtocol,
        Self::TlsCipher,
        Self::Sni,
        Self::Alpn,
        Self::Hostname,
        Self::Verification,
        Self::Subject,
        Self::Issuer,
        Self::Serial,
        Self::Fingerprint,
        Self::Certificate,
    ];
}

impl Request {
    /// The headers that the proxy sets or removes, whatever the client sent.
    pub const SET_BY_PROXY: [&str; 10] = [
        "x-real-ip",
        "x-request-id",
        "x-scheme",
        "x-forwarded-for",
        "x-forwarded-host",
        "x-forwarded-port",
        "x-forwarded-proto",
        "x-forwarded-scheme",
        "x-original-forwarded-for",
        "x-original-forwarded-host",
    ];

    pub fn get(client: IpAddr, target: &[u8]) -> Self {
        Self {
            method: "GET".to_owned(),
            tls: false,
            target: target.to_vec(),
            client,
            headers: Vec::new(),
            sent: Vec::new(),
            facts: BTreeMap::new(),
            time: SystemTime::UNIX_EPOCH,
        }
    }

    pub fn header(&self, name: &str) -> Option<&[u8]> {
        self.headers.iter().find(|(it, _)| it == name).map(|(_, value)| value.as_slice())
    }

    /// The headers as the client sent them, without what the proxy has added.
    pub fn client_headers(&self) -> impl Iterator<Item = &(String, Vec<u8>)> {
        let untouched =
            self.headers.iter().filter(|(name, _)| !Self::SET_BY_PROXY.contains(&name.as_str()));
        untouched.chain(&self.sent)
    }

    /// Acts as if the client had sent this. An empty value removes the header.
    pub fn set_client_header(&mut self, name: &str, value: Vec<u8>) {
        let list =
            if Self::SET_BY_PROXY.contains(&name) { &mut self.sent } else { &mut self.headers };
        list.retain(|(other, _)| other != name);
        list.extend((!value.is_empty()).then(|| (name.to_owned(), value)));
    }

    /// All the lines of a client's header as one list, as RFC 9110 has it.
    pub fn joined_header(&self, name: &str) -> Option<Vec<u8>> {
        let lines = self.client_headers().filter(|(other, _)| other == name);
        let values = Vec::from_iter(lines.map(|(_, value)| value.as_slice()));
        let separator: &[u8] = if name == "cookie" { b"; " } else { b", " };
        (!values.is_empty()).then(|| values.join(separator))
    }

    /// The `Host` in lower case, without its port or a final dot. It is empty if it holds a
    /// character that could change the meaning of a URL.
    pub fn host(&self) -> String {
        let sent = String::from_utf8_lossy(self.header("host").unwrap_or_default()).to_lowercase();
        let name = match sent.split_inclusive(']').next().filter(|_| sent.starts_with('[')) {
            Some(literal) => literal,
            None => sent.split(':').next().unwrap_or_default().trim_end_matches('.'),
        };
        let is_plain = name.bytes().all(|b| b.is_ascii_alphanumeric() || b"-._[]:".contains(&b));
        if is_plain { name.to_owned() } else { String::new() }
    }

    pub fn raw_path(&self) -> &[u8] {
        self.target.split(|b| *b == b'?').next().unwrap_or_default()
    }

    pub fn query(&self) -> &[u8] {
        self.target.splitn(2, |b| *b == b'?').nth(1).unwrap_or_default()
    }

    /// The path that routes are matched on: decoded, with slashes merged and dots resolved. It is
    /// `None` where the proxy answers 400.
    pub fn path(&self) -> Option<Vec<u8>> {
        let raw = self.raw_path().strip_prefix(b"/")?;
        let is_escape = |rest: &[u8]| {
            rest.get(..2).is_some_and(|hex| hex != b"00" && hex.iter().all(u8::is_ascii_hexdigit))
        };
        if !raw.split(|b| *b == b'%').skip(1).all(is_escape) {
            return None;
        }
        let decoded: Vec<u8> = percent_decode(raw).collect();
        let (mut segments, mut ends_in_slash) = (Vec::new(), true);
        for segment in decoded.split(|b| *b == b'/') {
            ends_in_slash = matches!(segment, b"" | b"." | b"..");
            match segment {
                b".." => {
                    // A path may not climb above the root.
                    segments.pop()?;
                }
                b"" | b"." => {}
                _ => segments.push(segment),
            }
        }
        if ends_in_slash {
            segments.push(b"");
        }
        Some([b"/", segments.join(&b'/').as_slice()].concat())
    }

    pub fn cookie(&self, name: &str) -> Option<&[u8]> {
        let lines = self.headers.iter().filter(|(it, _)| it == "cookie");
        find_pair(lines.flat_map(|(_, line)| line.split(|b| *b == b';')), name)
    }

    pub fn argument(&self, name: &str) -> Option<&[u8]> {
        find_pair(self.query().split(|b| *b == b'&'), name)
    }

    /// The user and password of basic auth.
    pub fn credentials(&self) -> Option<(Vec<u8>, Vec<u8>)> {
        const SCHEME: &[u8] = b"basic ";
        let header = self.joined_header("authorization")?;
        let (scheme, encoded) = header.split_at_checked(SCHEME.len())?;
        let decoded = STANDARD.decode(encoded.trim_ascii()).ok();
        let decoded = decoded.filter(|_| scheme.eq_ignore_ascii_case(SCHEME))?;
        let mut parts = decoded.splitn(2, |b| *b == b':');
        Some((parts.next()?.to_vec(), parts.next()?.to_vec()))
    }
}

pub(crate) fn find_pair<'a>(
    mut pairs: impl Iterator<Item = &'a [u8]>,
    name: &str,
) -> Option<&'a [u8]> {
    pairs.find_map(|pair| {
        let (key, rest) = pair.trim_ascii().split_at_checked(name.len())?;
        rest.strip_prefix(b"=").filter(|_| key.eq_ignore_ascii_case(name.as_bytes()))
    })
}

/// Encodes a decoded path again, as little as is safe.
pub fn encode_path(path: &[u8]) -> String {
    let encode = |byte: &u8| match UNESCAPED_IN_PATHS.contains(byte) {
        true => char::from(*byte).to_string(),
        false => percent_encode(&[*byte], RESERVED).to_string(),
    };
    path.iter().map(encode).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_decoded_merged_and_resolved() {
        for (target, path) in [
            ("/", Some("/")),
            ("//a//b/?x=/..", Some("/a/b/")),
            ("/a/%2e%2e/%62%2Fc", Some("/b/c")),
            ("/a/b/..", Some("/a/")),
            ("/a%252F", Some("/a%2F")),
            ("/..", None),
            ("/a%00", None),
            ("/a%4", None),
        ] {
            let found = Request::get([0; 4].into(), target.as_bytes()).path();
            assert_eq!(found, path.map(Vec::from), "{target}");
        }
    }
}
