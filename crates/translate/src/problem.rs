use std::fmt;
use std::sync::Arc;

use hawser_model::QualifiedName;

/// Something that its owner should mend. It never stops a sync.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Problem {
    pub subject: Subject,
    pub reason: Reason,
    /// The field of the object, or the flag.
    pub field: String,
    /// What is wrong, what happens meanwhile, and the remedy.
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    Ingress { key: QualifiedName, uid: Arc<str> },
    ConfigMap { key: QualifiedName, uid: Arc<str> },
    CommandLine,
}

/// These names appear in Events and metrics, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reason {
    InvalidRule,
    Conflict,
    UnusableBackend,
    UnusableCertificate,
    UnsupportedAnnotation,
    InvalidAnnotation,
    RouteClosed,
    InvalidSetting,
    IgnoredSetting,
}

impl Reason {
    pub const ALL: [Self; 9] = [
        Self::InvalidRule,
        Self::Conflict,
        Self::UnusableBackend,
        Self::UnusableCertificate,
        Self::UnsupportedAnnotation,
        Self::InvalidAnnotation,
        Self::RouteClosed,
        Self::InvalidSetting,
        Self::IgnoredSetting,
    ];
}

impl Problem {
    /// Whether something is not served because of it.
    pub fn is_refusal(&self) -> bool {
        match self.reason {
            Reason::InvalidRule | Reason::RouteClosed => true,
            Reason::Conflict => self.field.starts_with("spec.rules"),
            _ => false,
        }
    }
}

impl Subject {
    /// The kind, name and UID.
    pub fn object(&self) -> Option<(&'static str, &QualifiedName, &str)> {
        match self {
            Self::Ingress { key, uid } => Some(("Ingress", key, uid)),
            Self::ConfigMap { key, uid } => Some(("ConfigMap", key, uid)),
            Self::CommandLine => None,
        }
    }

    pub(crate) fn problem(
        &self,
        reason: Reason,
        field: impl fmt::Display,
        message: impl Into<String>,
    ) -> Problem {
        Problem { subject: self.clone(), reason, field: field.to_string(), message: message.into() }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((kind, key, _)) = self.subject.object() {
            write!(f, "{kind} {key}: ")?;
        }
        write!(f, "{}: {}", self.field, self.message)
    }
}

/// A tenant's text as a message may hold it: short, and on one line.
pub(crate) fn quoted(text: &str) -> String {
    const SHOWN: usize = 80;
    let start: String = text.chars().take(SHOWN).collect();
    let more = if start.len() < text.len() { "..." } else { "" };
    format!("{start:?}{more}")
}
