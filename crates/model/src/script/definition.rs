//! A variable whose value is looked up in a table whenever it is read.

use ipnet::IpNet;

use super::text::Text;
use crate::Pattern;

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
}
