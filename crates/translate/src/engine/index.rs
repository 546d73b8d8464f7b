use std::collections::BTreeSet;

/// A multimap in one tree. Most keys have a single value, and a set for each would cost far more.
/// Values are wrapped in `Some`, so that `(key, None)` can start a search before them all.
#[derive(Debug)]
pub struct Index<K, V>(BTreeSet<(K, Option<V>)>);

impl<K, V> Default for Index<K, V> {
    fn default() -> Self {
        Self(BTreeSet::new())
    }
}

impl<K: Ord + Clone, V: Ord + Clone> Index<K, V> {
    pub fn insert(&mut self, key: &K, value: &V) {
        self.0.insert((key.clone(), Some(value.clone())));
    }

    pub fn remove(&mut self, key: &K, value: &V) {
        self.0.remove(&(key.clone(), Some(value.clone())));
    }

    pub fn get<'a>(&'a self, key: &K) -> impl Iterator<Item = &'a V> + use<'a, K, V> {
        let key = key.clone();
        self.starting_at(&key).take_while(move |(k, _)| **k == key).map(|(_, value)| value)
    }

    /// Moves a value from some keys to others.
    pub fn reindex(&mut self, value: &V, before: &[K], after: &[K]) {
        before.iter().for_each(|key| self.remove(key, value));
        after.iter().for_each(|key| self.insert(key, value));
    }

    /// Yields each key as often as it has values.
    pub fn keys(&self) -> impl Iterator<Item = &K> {
        self.0.iter().map(|(key, _)| key)
    }

    pub fn contains(&self, key: &K) -> bool {
        self.get(key).next().is_some()
    }

    pub fn starting_at<'a>(
        &'a self,
        key: &K,
    ) -> impl Iterator<Item = (&'a K, &'a V)> + use<'a, K, V> {
        self.0.range((key.clone(), None)..).filter_map(|(key, value)| Some((key, value.as_ref()?)))
    }
}
