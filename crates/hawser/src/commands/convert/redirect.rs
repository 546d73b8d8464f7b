//! A redirect's location, as a `RequestRedirect` filter.

use hawser_model::HostName;
use hawser_model::script::{Piece, Status, Text, Variable};
use serde_json::{Map, Value, json};

use super::paths::MAX_BYTES;

// A location holds no control character, so these can stand for the parts of the request.
const SCHEME: &str = "\u{1}";
const HOST: &str = "\u{2}";
const TARGET: &str = "\u{3}";

pub struct Redirect {
    settings: Map<String, Value>,
}

impl Redirect {
    /// `None` if the filter cannot say it. With `group_is_path`, `/$1` is the request's whole path.
    pub fn new(status: Status, location: &Text, group_is_path: bool) -> Option<Self> {
        let pieces = location.0.iter().map(|piece| match piece {
            Piece::Literal(text) => Some(&**text),
            Piece::Variable(Variable::Scheme | Variable::Forwarded("x-forwarded-proto")) => {
                Some(SCHEME)
            }
            Piece::Variable(Variable::Host) => Some(HOST),
            Piece::Variable(Variable::Header(name)) if &**name == "host" => Some(HOST),
            Piece::Variable(Variable::Target) if !group_is_path => Some(TARGET),
            Piece::Variable(Variable::Group(1)) if group_is_path => Some(TARGET),
            Piece::Variable(_) => None,
        });
        let mut text = pieces.collect::<Option<String>>()?;
        if group_is_path && text.contains(TARGET) {
            text = text.strip_suffix(TARGET)?.strip_suffix('/')?.to_owned() + TARGET;
        }
        let (scheme, rest) = match text.starts_with('/') && !text.starts_with("//") {
            true => (SCHEME, format!("{HOST}{text}")),
            false => text.split_once("://").map(|(scheme, rest)| (scheme, rest.to_owned()))?,
        };
        let (authority, path) =
            rest.split_at(rest.find('/').or(rest.find(TARGET)).unwrap_or(rest.len()));
        let (host, port) =
            authority.split_once(':').map_or((authority, None), |(host, port)| (host, Some(port)));

        let mut settings = Map::from_iter([("statusCode".to_owned(), json!(code(status)?))]);
        if scheme != SCHEME {
            settings.insert(
                "scheme".into(),
                ["http", "https"].into_iter().find(|it| *it == scheme)?.into(),
            );
        }
        if host != HOST {
            let name: HostName = host.to_ascii_lowercase().parse().ok()?;
            settings.insert(
                "hostname".into(),
                Some(name.as_str()).filter(|_| !name.is_wildcard())?.into(),
            );
        }
        if let Some(port) = port {
            settings
                .insert("port".into(), port.parse::<u16>().ok().filter(|port| *port > 0)?.into());
        }
        if path != TARGET {
            let is_plain = !path.contains(|c: char| c.is_control() || c == '?' || c == '#')
                && path.len() <= MAX_BYTES;
            let path = Some(if path.is_empty() { "/" } else { path }).filter(|_| is_plain)?;
            settings
                .insert("path".into(), json!({"type": "ReplaceFullPath", "replaceFullPath": path}));
        }
        Some(Self { settings })
    }

    /// The filter takes fewer statuses than the ConfigMap does, and 308 is the usual one.
    pub fn to_https(status: Status) -> Self {
        let settings =
            [("scheme", json!("https")), ("statusCode", json!(code(status).unwrap_or(308)))];
        Self {
            settings: settings.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
        }
    }

    pub fn replaces_path(&self) -> bool {
        self.settings.contains_key("path")
    }

    pub fn filter(&self) -> Value {
        json!({"type": "RequestRedirect", "requestRedirect": self.settings})
    }
}

fn code(status: Status) -> Option<u16> {
    Some(status.code()).filter(|code| [301, 302, 303, 307, 308].contains(code))
}
