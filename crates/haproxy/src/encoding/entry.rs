/// A line of a map. Neither key nor value holds a space.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub map: String,
    pub key: String,
    pub value: String,
}

impl Entry {
    pub fn new(map: &str, key: impl ToString, value: impl ToString) -> Self {
        Self { map: map.to_owned(), key: key.to_string(), value: value.to_string() }
    }
}
