//! The filters of Gateway API that no script can stand for without asking the agent.

use std::collections::BTreeSet;

use crate::script::Status;
use crate::{HeaderName, HeaderValue, HostName, Request, encode_path};

/// A new path for the request, or for the redirect that answers it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PathEdit {
    /// What the new path starts with, percent-encoded.
    pub start: HeaderValue,
    /// What follows this prefix of the normalised path is kept. Neither it nor `start` then ends
    /// in `/`.
    pub replaced_prefix: Option<Box<str>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Redirect {
    pub status: Status,
    pub https: bool,
    /// `None` keeps the request's host.
    pub host: Option<HostName>,
    /// `None` for the scheme's usual port.
    pub port: Option<u16>,
}

/// Every preflight is answered by the proxy, and an origin that is allowed is echoed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CorsFilter {
    /// `None` allows any origin.
    pub origins: Option<BTreeSet<OriginRule>>,
    pub headers: Vec<(HeaderName, HeaderValue)>,
    /// Whatever method a preflight asks for is allowed.
    pub any_method: bool,
    pub any_header: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OriginRule {
    pub https: bool,
    /// A wildcard covers any number of labels.
    pub host: HostName,
    pub port: u16,
}

impl PathEdit {
    /// The new path, percent-encoded. It follows `templates/parts/gateway/filters.tera`.
    pub fn apply(&self, request: &Request) -> String {
        let Some(prefix) = &self.replaced_prefix else { return self.start.to_string() };
        let sent = String::from_utf8_lossy(request.raw_path());
        // The bytes that were sent keep an encoded `/`, and are used wherever they mean the same.
        let climbs = sent.to_ascii_lowercase().replace("%2e", ".").contains("..");
        let as_sent = sent.strip_prefix(&**prefix).filter(|rest| rest.starts_with('/') && !climbs);
        let rest = as_sent.map_or_else(
            || {
                let path = request.path().unwrap_or_default();
                let rest = path.get(prefix.len()..).unwrap_or_default();
                encode_path(rest)
            },
            str::to_owned,
        );
        Some(format!("{}{rest}", self.start)).filter(|it| !it.is_empty()).unwrap_or("/".to_owned())
    }
}

impl Redirect {
    pub fn scheme(&self) -> &'static str {
        if self.https { "https" } else { "http" }
    }

    pub fn location(&self, request: &Request, target: &str) -> String {
        let host = self.host.as_ref().map_or_else(|| request.host(), ToString::to_string);
        let port = self.port.map(|port| format!(":{port}")).unwrap_or_default();
        format!("{}://{host}{port}{target}", self.scheme())
    }
}

impl CorsFilter {
    pub fn allows(&self, origin: &str) -> bool {
        let Some(rules) = &self.origins else { return true };
        OriginRule::parse(origin).is_some_and(|origin| {
            rules.iter().any(|rule| {
                (rule.https, rule.port) == (origin.https, origin.port)
                    && rule.host.includes(&origin.host)
            })
        })
    }
}

impl OriginRule {
    /// Reads `scheme://host[:port]`, where the host may be `*` or start with `*.`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.to_ascii_lowercase();
        let (https, rest) = match text.split_once("://")? {
            ("http", rest) => (false, rest),
            ("https", rest) => (true, rest),
            _ => return None,
        };
        let (host, port) = rest.split_once(':').unwrap_or((rest, if https { "443" } else { "80" }));
        let host = if host == "*" { HostName::catch_all() } else { host.parse().ok()? };
        Some(Self { https, host, port: port.parse().ok()? })
    }
}
