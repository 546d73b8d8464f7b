//! Holds the start of a request's body, so that a short one gets a length and can be sent twice.

use std::time::Duration;

use tokio::time::timeout;

use super::body::CountedBody;
use crate::exit::BodyError;
use crate::limiter::{Limiter, Permit};

/// Each of these takes one permit.
const STEP_BYTES: usize = 1 << 20;
pub const MAX_HELD_BYTES: usize = 8 * STEP_BYTES;
/// This much is held without a permit, so the usual short body never waits for one.
pub const FREELY_HELD_BYTES: usize = 32 << 10;
/// A slower body is streamed from then on.
const DEADLINE: Duration = Duration::from_secs(60);

/// The start of a body, or all of it. The permits are given back when the last of the bytes has been sent.
#[derive(Default)]
pub struct Held {
    bytes: Vec<u8>,
    pub is_whole: bool,
    permits: Vec<Permit>,
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Held {
    /// A body for which the namespace has no memory to spare is streamed, and counted all the same.
    pub async fn take(
        body: &mut CountedBody,
        memory: &Limiter,
        namespace: &str,
    ) -> Result<Self, BodyError> {
        let mut held = Self::default();
        let fill = async {
            held.is_whole = body.hold(&mut held.bytes, FREELY_HELD_BYTES).await?;
            while !held.is_whole && held.permits.len() < MAX_HELD_BYTES / STEP_BYTES {
                // Only the first is waited for, or bodies that each have some could wait for each other.
                let permit = match held.permits.is_empty() {
                    true => memory.acquire(namespace).await,
                    false => memory.try_acquire(namespace),
                };
                let Some(permit) = permit else { break };
                held.permits.push(permit);
                held.is_whole = body.hold(&mut held.bytes, held.permits.len() * STEP_BYTES).await?;
            }
            Ok(())
        };
        timeout(DEADLINE, fill).await.unwrap_or(Ok(()))?;
        Ok(held)
    }
}
