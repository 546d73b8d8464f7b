//! A response as scripts see it, from a pod or from an auth service.

use std::time::Duration;

use crate::request::find_pair;
use crate::script::Edits;

#[derive(Clone, Debug, Default)]
pub struct Response {
    pub status: u16,
    /// Names are in lower case.
    pub headers: Vec<(String, Vec<u8>)>,
    /// The address of the pod that answered, if one did.
    pub pod: String,
    /// The time until its headers came.
    pub wait: Duration,
}

impl Response {
    pub fn lines<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a [u8]> {
        self.headers.iter().filter(move |(it, _)| it == name).map(|(_, value)| value.as_slice())
    }

    /// All the lines of a header as one list. `-` and `_` count as the same, as in nginx's variables.
    pub fn header(&self, name: &str) -> Vec<u8> {
        let name = name.replace('_', "-");
        let lines = self.headers.iter().filter(|(it, _)| it.replace('_', "-") == name);
        Vec::from_iter(lines.map(|(_, value)| value.as_slice())).join(&b", "[..])
    }

    pub fn cookie(&self, name: &str) -> Option<&[u8]> {
        let pairs = self.lines("set-cookie").filter_map(|line| line.split(|b| *b == b';').next());
        find_pair(pairs, name)
    }

    /// The `Content-Type` in lower case, without its parameters.
    pub fn media_type(&self) -> String {
        let header = String::from_utf8_lossy(&self.header("content-type")).to_ascii_lowercase();
        header.split(';').next().unwrap_or_default().trim().to_owned()
    }

    /// Does what `templates/parts/policy/edits.tera` does with these edits.
    pub fn apply(&mut self, edits: Edits) {
        let Edits {
            remove,
            remove_starting,
            mut set,
            set_unless_failed,
            mut add,
            add_unless_failed,
        } = edits;
        if matches!(self.status, 200 | 201 | 204 | 206 | 301..=304 | 307 | 308) {
            set.extend(set_unless_failed);
            add.extend(add_unless_failed);
        }
        self.headers.retain(|(name, _)| {
            let mut replaced = remove.iter().chain(set.iter().map(|(name, _)| name));
            !replaced.any(|it| it.as_str() == name)
                && !remove_starting.iter().any(|start| name.starts_with(start.as_str()))
        });
        self.headers
            .extend(set.into_iter().chain(add).map(|(name, value)| (name.to_string(), value)));
    }
}
