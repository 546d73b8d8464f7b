//! Immutable values that are named by their content.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::str::FromStr;
use std::sync::Arc;

use ring::digest::{Context, SHA256};

/// Names a value by its content. The hash is cryptographic, since a tenant who could match
/// another's digest would replace their policy.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(u128);

struct Sha256(Context);

impl Hasher for Sha256 {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    // Nothing calls this: `Digest::of` takes the whole sum from the context.
    fn finish(&self) -> u64 {
        0
    }
}

impl Digest {
    /// The number of hexadecimal digits. 96 bits put a match with a given digest out of reach, and
    /// keep map entries short.
    pub const DIGITS: usize = 24;

    pub fn of<T: Hash>(value: &T) -> Self {
        let mut hasher = Sha256(Context::new(&SHA256));
        // With the type's name, values of two types never share a digest. So digests change when a
        // type moves, and are never stored.
        (std::any::type_name::<T>(), value).hash(&mut hasher);
        let sum = hasher.0.finish();
        let bytes = sum.as_ref().iter().take(Self::DIGITS / 2);
        Self(bytes.fold(0, |number, byte| number << 8 | u128::from(*byte)))
    }

    pub fn bucket(self, buckets: u8) -> u8 {
        (self.0 % u128::from(buckets.max(1))) as u8
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:01$x}", self.0, Self::DIGITS)
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Digest {
    type Err = std::num::ParseIntError;

    fn from_str(raw: &str) -> Result<Self, Self::Err> {
        u128::from_str_radix(raw, 16).map(Self)
    }
}

/// Cheap to clone, compare and hash, however large the value. An edit gives a new digest, which
/// is how a route changes all of its policy in one step.
pub struct Shared<T>(Arc<(Digest, T)>);

impl<T: Hash> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new((Digest::of(&value), value)))
    }
}

impl<T> Shared<T> {
    pub fn digest(&self) -> Digest {
        self.0.0
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.1
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        self.digest() == other.digest()
    }
}

impl<T> Eq for Shared<T> {}

impl<T> Ord for Shared<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.digest().cmp(&other.digest())
    }
}

impl<T> PartialOrd for Shared<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Hash for Shared<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest().hash(state);
    }
}

impl<T: fmt::Debug> fmt::Debug for Shared<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.1.fmt(f)
    }
}
