//! Annotations and ConfigMap keys are each declared once, in a table. Parsing, problems and the
//! manual's pages all come from there.

pub mod annotations;
#[cfg(test)]
mod pages;
pub mod settings;

use std::collections::BTreeMap;
use std::marker::PhantomData;

use crate::values::Type;
use crate::values::scalars::boolean;

#[derive(Debug)]
pub struct Entry {
    pub name: &'static str,
    pub kind: &'static str,
    pub default: &'static str,
    pub traits: &'static [Trait],
    pub support: Support,
    /// The effect, with any difference from ingress-nginx.
    pub note: &'static str,
    pub check: fn(&str) -> Result<(), String>,
}

/// An annotation without a scope among its traits applies to each path of its Ingress.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trait {
    /// Scope: the whole host.
    Host,
    /// Scope: all paths of the Ingress together.
    Ingress,
    /// Serving without it would expose something.
    Protects,
    /// The ConfigMap key of the same name gives its default.
    Global,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    Works,
    Differs,
    /// It only tunes nginx, or asks for what Hawser always does.
    Accepted,
    Unsupported,
}

/// Reads one entry as its type.
pub(crate) struct Key<T>(pub &'static Entry, PhantomData<T>);

impl Entry {
    /// Whether its difference from ingress-nginx shows with this value.
    pub(crate) fn differs_with(&self, raw: &str) -> bool {
        let is_default = raw.trim() == self.default || boolean(raw.trim()) == Ok(false);
        // Nearly every Ingress has this one, and it differs only for bodies that few clients send.
        self.support == Support::Differs
            && !is_default
            && self.name != annotations::PROXY_BODY_SIZE.0.name
    }

    pub fn has(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }
}

/// Each row is `CONSTANT "name": Type = "default", [traits], Support, "note";`.
macro_rules! table {
    ($($section:literal { $($key:ident $name:literal: $kind:ident = $default:literal, [$($traits:ident),*], $support:ident, $note:literal;)* })*) => {
        $($(
            #[allow(dead_code, reason = "an entry that has no effect is never read")]
            pub(crate) const $key: super::Key<crate::values::$kind> = super::Key(&super::Entry {
                name: $name,
                kind: <crate::values::$kind as crate::values::Type>::NAME,
                default: $default,
                traits: &[$(super::Trait::$traits),*],
                support: super::Support::$support,
                note: $note,
                check: |raw| <crate::values::$kind as crate::values::Type>::parse(raw).map(drop),
            }, std::marker::PhantomData);
        )*)*
        pub const SECTIONS: &[(&str, &[&super::Entry])] = &[$(($section, &[$($key.0),*])),*];

        pub fn entries() -> impl Iterator<Item = &'static super::Entry> {
            SECTIONS.iter().flat_map(|(_, entries)| entries.iter().copied())
        }
    };
}
use table;

/// Values that have passed their entry's check, kept as text, which is smallest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Values(pub BTreeMap<&'static str, Box<str>>);

impl Values {
    pub fn raw<T>(&self, key: &Key<T>) -> Option<&str> {
        self.0.get(key.0.name).map(|raw| &**raw)
    }

    pub fn own<T: Type>(&self, key: Key<T>) -> Option<T::Value> {
        T::parse(self.raw(&key)?).ok()
    }

    /// With the table's default.
    pub fn get<T: Type>(&self, key: Key<T>) -> Option<T::Value> {
        T::parse(self.raw(&key).or(Some(key.0.default)).filter(|raw| !raw.is_empty())?).ok()
    }

    pub fn is<T: Type<Value = bool>>(&self, key: Key<T>) -> bool {
        self.get(key).unwrap_or_default()
    }
}

/// The name that was probably meant.
pub(crate) fn nearest(
    name: &str,
    entries: impl Iterator<Item = &'static Entry>,
) -> Option<&'static str> {
    let name: String = name.chars().take(64).collect();
    let likeness = |entry: &Entry| strsim::normalized_damerau_levenshtein(&name, entry.name);
    let best =
        entries.map(|entry| (likeness(entry), entry.name)).max_by(|a, b| a.0.total_cmp(&b.0));
    best.filter(|(likeness, _)| *likeness > 0.6).map(|(_, name)| name)
}
