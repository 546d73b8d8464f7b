use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

/// Safe in a configuration line, a runtime command and a file name.
///
/// It holds no `_`, so names joined with one can never collide.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(Arc<str>);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidName {
    #[error("a name has 1 to 253 lower-case letters, digits, '-' and '.'")]
    Characters,
    #[error("write it as namespace/name")]
    NoNamespace,
}

impl Name {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Name {
    type Err = InvalidName;

    fn from_str(raw: &str) -> Result<Self, InvalidName> {
        let allowed = |b: u8| b.is_ascii_lowercase() || b.is_ascii_digit() || b"-.".contains(&b);
        let starts_well = raw.starts_with(|c: char| c.is_ascii_alphanumeric());
        if starts_well && raw.len() <= 253 && raw.bytes().all(allowed) {
            Ok(Self(raw.into()))
        } else {
            Err(InvalidName::Characters)
        }
    }
}

impl From<u16> for Name {
    fn from(number: u16) -> Self {
        Self(number.to_string().into())
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A name within a tenant's namespace, written `namespace/name`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct QualifiedName {
    pub namespace: Name,
    pub name: Name,
}

impl QualifiedName {
    pub fn new(namespace: &str, name: &str) -> Result<Self, InvalidName> {
        Ok(Self { namespace: namespace.parse()?, name: name.parse()? })
    }

    /// Another name in the same namespace.
    pub fn sibling(&self, name: &str) -> Result<Self, InvalidName> {
        Ok(Self { namespace: self.namespace.clone(), name: name.parse()? })
    }
}

impl FromStr for QualifiedName {
    type Err = InvalidName;

    fn from_str(raw: &str) -> Result<Self, InvalidName> {
        let (namespace, name) = raw.split_once('/').ok_or(InvalidName::NoNamespace)?;
        Self::new(namespace, name)
    }
}

impl fmt::Display for QualifiedName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_holds_nothing_that_is_syntax_elsewhere() {
        for raw in ["", "a b", "a;b", "a\n", "a/b", "a_b", "..", "-a", "A", &"a".repeat(254)] {
            assert!(raw.parse::<Name>().is_err(), "{raw:?}");
        }
        assert_eq!("web-1.v2".parse::<Name>().unwrap().as_str(), "web-1.v2");
    }
}
