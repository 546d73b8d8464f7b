//! Collects a copy of a body while the body itself streams on.

use std::sync::Arc;

use bytes::Bytes;

use crate::limiter::{Limiter, Permit};

/// Each of these takes one permit.
const STEP_BYTES: usize = 1 << 20;
const MAX_BYTES: usize = 8 * STEP_BYTES;
/// This much is kept without a permit.
const FREE_BYTES: usize = 32 << 10;

pub struct BodyCopy {
    collected: Collected,
    memory: Arc<Limiter>,
    namespace: String,
    on_whole: Box<dyn FnOnce(Bytes) + Send + Sync>,
}

/// The permits are given back when the last user of the bytes has gone.
#[derive(Default)]
struct Collected {
    bytes: Vec<u8>,
    permits: Vec<Permit>,
}

impl AsRef<[u8]> for Collected {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl BodyCopy {
    pub fn new(
        memory: Arc<Limiter>,
        namespace: &str,
        on_whole: impl FnOnce(Bytes) + Send + Sync + 'static,
    ) -> Self {
        let (namespace, on_whole) = (namespace.to_owned(), Box::new(on_whole));
        Self { collected: Collected::default(), memory, namespace, on_whole }
    }

    /// Gives the copy up if it gets too large, or its namespace has no memory to spare.
    pub fn extended(mut self, data: &[u8]) -> Option<Self> {
        let Collected { bytes, permits } = &mut self.collected;
        let length = Some(bytes.len() + data.len()).filter(|length| *length <= MAX_BYTES)?;
        while length > FREE_BYTES.max(permits.len() * STEP_BYTES) {
            permits.push(self.memory.try_acquire(&self.namespace)?);
            bytes.reserve_exact(permits.len() * STEP_BYTES - bytes.len());
        }
        bytes.extend_from_slice(data);
        Some(self)
    }

    pub fn finish(self) {
        (self.on_whole)(Bytes::from_owner(self.collected));
    }
}

#[test]
fn a_copy_is_given_up_beyond_its_namespaces_memory_and_frees_what_it_had() {
    let memory = Arc::new(Limiter::new(2, 0));
    let copy = |bytes| BodyCopy::new(memory.clone(), "shop", drop).extended(&vec![0; bytes]);
    let large = copy(2 * STEP_BYTES).unwrap();
    assert!(copy(FREE_BYTES).is_some() && copy(FREE_BYTES + 1).is_none());
    assert!(large.extended(b"x").is_none());
    assert!(copy(2 * STEP_BYTES).is_some());
}
