//! Threads for slow work, so that it never delays the threads that answer HAProxy.

use crate::limiter::Limiter;

pub const MAX_THREADS: usize = 64;
const MAX_WAITING: usize = 512;
/// The niceness of threads that hash passwords.
const LOW_PRIORITY: i32 = 10;

#[derive(Clone, Copy)]
pub enum Work<'a> {
    /// Checking a password against the named list of users.
    Hashing(&'a str),
    /// Running a script that has costly patterns.
    Matching,
}

/// Each tenant has a share of the threads for each kind of work.
pub struct CpuPool {
    lists: Limiter,
    hashing: Limiter,
    matching: Limiter,
}

impl Default for CpuPool {
    fn default() -> Self {
        Self {
            lists: Limiter::new(1, MAX_WAITING),
            hashing: Limiter::new(4, MAX_WAITING),
            matching: Limiter::new(2, 8 * MAX_WAITING),
        }
    }
}

impl CpuPool {
    pub async fn run<T: Send + 'static>(
        &self,
        kind: Work<'_>,
        tenant: &str,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        let Work::Hashing(list) = kind else {
            let _permit = self.matching.acquire(tenant).await?;
            return tokio::task::spawn_blocking(work).await.ok();
        };
        // One hash at a time for each list, so that a flood of guesses stalls no other.
        let permits = (
            self.lists.acquire(&format!("{tenant}/{list}")).await?,
            self.hashing.acquire(tenant).await?,
        );
        let at_low_priority = move || {
            // A thread of its own, since a priority once lowered cannot be raised.
            let thread = std::thread::Builder::new().spawn(move || {
                let _ = rustix::process::setpriority_process(
                    Some(rustix::thread::gettid()),
                    LOW_PRIORITY,
                );
                let result = work();
                // The permits are held here, since the work goes on even if its caller gives up.
                drop(permits);
                result
            });
            thread.ok()?.join().ok()
        };
        tokio::task::spawn_blocking(at_low_priority).await.ok()?
    }
}
