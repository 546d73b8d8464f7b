use std::fmt;

use crate::name::QualifiedName;

/// The object that asked for a route. Logs and metrics name it, and its routes share rate limits.
///
/// Objects of different kinds may have the same name, and must share nothing.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin {
    pub kind: OriginKind,
    pub name: QualifiedName,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum OriginKind {
    Ingress,
}

impl Origin {
    pub fn ingress(name: QualifiedName) -> Self {
        Self { kind: OriginKind::Ingress, name }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {}", self.kind, self.name)
    }
}
