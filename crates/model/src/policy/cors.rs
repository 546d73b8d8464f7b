use std::collections::BTreeSet;
use std::str::FromStr;

use crate::{HeaderName, HeaderValue};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cors {
    /// `None` allows any origin.
    pub origins: Option<BTreeSet<CorsOrigin>>,
    /// The response's CORS headers, apart from `Access-Control-Allow-Origin`.
    pub headers: Vec<(HeaderName, HeaderValue)>,
}

/// `null`, or `scheme://host[:port]` in lower case, where the first label may be `*`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CorsOrigin(Box<str>);

impl Cors {
    pub fn allows(&self, origin: Option<&str>) -> bool {
        let Some(origins) = &self.origins else { return true };
        let origin = origin.unwrap_or_default().to_ascii_lowercase();
        let wildcard = origin.split_once("://").and_then(|(scheme, host)| {
            let (label, parent) = host.split_once('.')?;
            let is_label =
                !label.is_empty() && label.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-');
            is_label.then(|| format!("{scheme}://*.{parent}"))
        });
        [Some(origin), wildcard]
            .into_iter()
            .flatten()
            .any(|it| origins.contains(&CorsOrigin(it.into())))
    }
}

impl CorsOrigin {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for CorsOrigin {
    type Err = ();

    fn from_str(raw: &str) -> Result<Self, ()> {
        let only = |text: &str, more: &[u8]| {
            !text.is_empty() && text.bytes().all(|b| b.is_ascii_alphanumeric() || more.contains(&b))
        };
        let is_sound = raw.split_once("://").is_some_and(|(scheme, host)| {
            only(scheme, b"+-.") && only(host.strip_prefix("*.").unwrap_or(host), b"-._:[]")
        });
        // That leaves room for a scheme and a port around the longest DNS name.
        (raw.len() <= 300 && (is_sound || raw == "null"))
            .then(|| Self(raw.to_ascii_lowercase().into()))
            .ok_or(())
    }
}
