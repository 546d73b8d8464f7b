//! Cipher lists in OpenSSL's syntax, worked out here, since a list that OpenSSL refused would fail
//! the load for everyone.

use std::fmt;

/// Best first. Those without forward secrecy or AEAD are for clients that need them by name.
const SUITES: [&str; 25] = [
    "ECDHE-ECDSA-AES128-GCM-SHA256",
    "ECDHE-RSA-AES128-GCM-SHA256",
    "ECDHE-ECDSA-AES256-GCM-SHA384",
    "ECDHE-RSA-AES256-GCM-SHA384",
    "ECDHE-ECDSA-CHACHA20-POLY1305",
    "ECDHE-RSA-CHACHA20-POLY1305",
    "DHE-RSA-AES128-GCM-SHA256",
    "DHE-RSA-AES256-GCM-SHA384",
    "DHE-RSA-CHACHA20-POLY1305",
    "ECDHE-ECDSA-AES128-SHA256",
    "ECDHE-RSA-AES128-SHA256",
    "ECDHE-ECDSA-AES256-SHA384",
    "ECDHE-RSA-AES256-SHA384",
    "DHE-RSA-AES128-SHA256",
    "DHE-RSA-AES256-SHA256",
    "ECDHE-ECDSA-AES128-SHA",
    "ECDHE-RSA-AES128-SHA",
    "ECDHE-ECDSA-AES256-SHA",
    "ECDHE-RSA-AES256-SHA",
    "AES128-GCM-SHA256",
    "AES256-GCM-SHA384",
    "AES128-SHA256",
    "AES256-SHA256",
    "AES128-SHA",
    "AES256-SHA",
];

/// The cipher suites for TLS 1.2 and older, in order of preference. The list is never empty.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ciphers(Vec<&'static str>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TlsVersion {
    V1_0,
    V1_1,
    V1_2,
    V1_3,
}

impl Ciphers {
    /// `None` if it selects nothing. Like OpenSSL, this skips words that it does not know.
    pub fn select(list: &str) -> Option<Self> {
        let (mut chosen, mut banned) = (Vec::new(), Vec::new());
        for item in list.split([':', ',', ' ', '\n']).filter(|item| !item.is_empty()) {
            let words = item.trim_start_matches(['!', '-', '+']);
            let named = |suite: &&str| words.split('+').all(|word| has(suite, word));
            match item.as_bytes().first() {
                Some(b'!') => banned.extend(SUITES.into_iter().filter(named)),
                Some(b'-') => chosen.retain(|suite| !named(suite)),
                Some(b'+') => chosen.sort_by_key(named),
                _ => {
                    let new = SUITES.into_iter().filter(|it| named(it) && !chosen.contains(it));
                    chosen.extend(Vec::from_iter(new));
                }
            }
        }
        chosen.retain(|suite| !banned.contains(suite));
        (!chosen.is_empty()).then_some(Self(chosen))
    }
}

/// Whether a word of OpenSSL's syntax, such as `ECDHE` or `AESGCM`, selects this suite.
fn has(suite: &str, word: &str) -> bool {
    match word {
        "ALL" | "DEFAULT" | "HIGH" => true,
        "ECDHE" | "EECDH" | "ECDH" | "kECDHE" | "kEECDH" => suite.starts_with("ECDHE"),
        "DHE" | "EDH" | "DH" | "kDHE" | "kEDH" => suite.starts_with("DHE"),
        "RSA" | "kRSA" => suite.starts_with("AES"),
        "aRSA" => !suite.contains("ECDSA"),
        "aECDSA" => suite.contains("ECDSA"),
        "AESGCM" => suite.contains("GCM"),
        "ECDSA" | "AES" | "AES128" | "AES256" | "CHACHA20" => suite.contains(word),
        "SHA" | "SHA1" | "TLSv1" | "SSLv3" => suite.ends_with("SHA"),
        "TLSv1.2" => !suite.ends_with("SHA"),
        "SHA256" | "SHA384" => suite.ends_with(word) && !suite.contains("GCM"),
        _ => suite == word,
    }
}

impl Default for Ciphers {
    fn default() -> Self {
        // The first six are the ECDHE suites with AEAD.
        Self(SUITES.into_iter().take(6).collect())
    }
}

impl fmt::Display for Ciphers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join(":"))
    }
}

impl fmt::Display for TlsVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TLSv1.{}", *self as u8)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_selects_what_openssl_would() {
        for (list, selected) in [
            ("AES128-SHA:nonsense:AES256-SHA", Some("AES128-SHA:AES256-SHA")),
            ("EECDH+CHACHA20:!aRSA", Some("ECDHE-ECDSA-CHACHA20-POLY1305")),
            ("!AES128:kRSA+AESGCM", Some("AES256-GCM-SHA384")),
            ("AES128-SHA:AES256-SHA:+AES128", Some("AES256-SHA:AES128-SHA")),
            ("HIGH:!ALL", None),
            ("RC4] verify none", None),
        ] {
            assert_eq!(
                Ciphers::select(list).map(|it| it.to_string()).as_deref(),
                selected,
                "{list}"
            );
        }
    }
}
