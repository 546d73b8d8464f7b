use std::marker::PhantomData;

/// One annotation, or one key of the ConfigMap.
#[derive(Debug)]
pub struct Entry {
    pub name: &'static str,
    /// The name of its type, as the manual shows it.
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
    /// It differs from ingress-nginx only for requests that few clients send, so `check` keeps quiet.
    RarelyNoticed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    Works,
    Differs,
    /// It only tunes nginx, or asks for what Hawser always does.
    Accepted,
    Unsupported,
}

/// An entry together with its type, so that reading a value needs no further check.
pub struct Key<T> {
    pub entry: &'static Entry,
    pub(super) kind: PhantomData<T>,
}

// Deriving these would demand them of `T` too, which is only a marker.
impl<T> Clone for Key<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Key<T> {}

impl Entry {
    pub fn takes_variables(&self) -> bool {
        self.kind.ends_with("with variables")
    }

    pub fn has(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }
}

/// Each row is `CONSTANT "name": Type = "default", [traits], Support, "note";`.
macro_rules! table {
    ($($section:literal { $($key:ident $name:literal: $kind:ident = $default:literal, [$($traits:ident),*], $support:ident, $note:literal;)* })*) => {
        $($(
            pub const $key: super::Key<super::types::$kind> = super::Key {
                entry: &super::Entry {
                    name: $name,
                    kind: <super::types::$kind as super::types::Type>::NAME,
                    default: $default,
                    traits: &[$(super::Trait::$traits),*],
                    support: super::Support::$support,
                    note: $note,
                    check: |raw| <super::types::$kind as super::types::Type>::parse(raw).map(drop),
                },
                kind: std::marker::PhantomData,
            };
        )*)*
        pub const SECTIONS: &[(&str, &[&super::Entry])] = &[$(($section, &[$($key.entry),*])),*];

        pub fn entries() -> impl Iterator<Item = &'static super::Entry> {
            SECTIONS.iter().flat_map(|(_, entries)| entries.iter().copied())
        }
    };
}
pub(super) use table;

/// The name that was probably meant.
pub fn nearest(name: &str, entries: impl Iterator<Item = &'static Entry>) -> Option<&'static str> {
    // No real name is this long, and comparing costs the product of the two lengths.
    let name: String = name.chars().take(64).collect();
    let likeness = |entry: &Entry| strsim::normalized_damerau_levenshtein(&name, entry.name);
    let best =
        entries.map(|entry| (likeness(entry), entry.name)).max_by(|a, b| a.0.total_cmp(&b.0));
    // Below this likeness, a suggestion is more often noise than help.
    best.filter(|(likeness, _)| *likeness > 0.6).map(|(_, name)| name)
}
