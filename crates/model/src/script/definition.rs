//! A variable whose value is looked up in a table whenever it is read.

use ipnet::IpNet;

use super::scope::Scope;
use super::text::Text;
use crate::{Pattern, TooComplex};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Definition {
    pub name: Box<str>,
    pub subject: Text,
    /// The first that matches gives the value.
    pub rows: Vec<(Key, Text)>,
    pub default: Text,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    /// Case is ignored.
    Equal(Box<str>),
    /// The value may use its groups.
    Pattern(Pattern),
    Network(IpNet),
}

impl Definition {
    pub fn texts(&self) -> impl Iterator<Item = &Text> {
        self.rows.iter().map(|(_, value)| value).chain([&self.subject, &self.default])
    }

    pub(super) fn look_up(&self, scope: &Scope) -> Result<Vec<u8>, TooComplex> {
        let subject = self.subject.expand(scope);
        let address =
            str::from_utf8(&subject).ok().and_then(|it| it.parse::<std::net::IpAddr>().ok());
        for (key, value) in &self.rows {
            let matches = match key {
                Key::Equal(text) => text.as_bytes().eq_ignore_ascii_case(&subject),
                Key::Network(network) => address.is_some_and(|it| network.contains(&it)),
                // As in nginx, an empty subject matches no pattern.
                Key::Pattern(_) if subject.is_empty() => false,
                Key::Pattern(pattern) => match scope.after_matching(pattern, &subject)? {
                    Some(inner) => return inner.checked(value.expand(&inner)),
                    None => false,
                },
            };
            if matches {
                return Ok(value.expand(scope));
            }
        }
        Ok(self.default.expand(scope))
    }
}
