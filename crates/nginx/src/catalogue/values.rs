use std::collections::BTreeMap;

use super::entry::{Entry, Key};
use super::types::Type;

/// The values of one object, by entry. They have passed their entry's check, and are kept as text,
/// which takes the least memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Values(BTreeMap<&'static str, Box<str>>);

impl Values {
    pub const NONE: Self = Self(BTreeMap::new());

    /// `text` must have passed `entry.check`.
    pub fn insert(&mut self, entry: &Entry, text: &str) {
        self.0.insert(entry.name, text.into());
    }

    pub fn remove(&mut self, entry: &Entry) {
        self.0.remove(entry.name);
    }

    /// Takes the values for which this has none.
    pub fn fill_from(&mut self, other: &Self) {
        for (name, text) in &other.0 {
            self.0.entry(name).or_insert_with(|| text.clone());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The text that was given for the entry.
    pub fn text(&self, entry: &Entry) -> Option<&str> {
        self.0.get(entry.name).map(|text| &**text)
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.0.values().map(|text| &**text)
    }

    pub fn has<T>(&self, key: Key<T>) -> bool {
        self.text(key.entry).is_some()
    }

    /// The value that was given, without the entry's default.
    pub fn own<T: Type>(&self, key: Key<T>) -> Option<T::Value> {
        T::parse(self.text(key.entry)?).ok()
    }

    /// The value that was given, or else the entry's default.
    pub fn get<T: Type>(&self, key: Key<T>) -> Option<T::Value> {
        let text = self.text(key.entry).unwrap_or(key.entry.default);
        if text.is_empty() { None } else { T::parse(text).ok() }
    }

    pub fn is<T: Type<Value = bool>>(&self, key: Key<T>) -> bool {
        self.get(key).unwrap_or_default()
    }
}
