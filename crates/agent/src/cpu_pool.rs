//! Threads for slow work. They run at a low priority, so they delay neither HAProxy nor the threads
//! that answer it.

use std::io;

use tokio::runtime::{Builder, Handle};

use crate::limiter::{Limiter, Permit};

const MAX_THREADS: usize = 64;
const MAX_WAITING: usize = 512;
#[cfg(target_os = "linux")]
const NICENESS: i32 = 15;

#[derive(Clone, Copy)]
pub enum Work<'a> {
    /// Checking a password against the named list of users.
    Hashing(&'a str),
    /// Trying costly patterns.
    Matching,
}

/// Each tenant has a share of the threads for each kind of work.
pub struct CpuPool {
    threads: Handle,
    lists: Limiter,
    hashing: Limiter,
    matching: Limiter,
}

impl CpuPool {
    pub fn new() -> io::Result<Self> {
        // Only this runtime's pool of blocking threads is used, and it lasts as long as the process.
        let runtime = Builder::new_current_thread()
            .max_blocking_threads(MAX_THREADS)
            .thread_name("slow-work")
            .on_thread_start(|| {
                #[cfg(target_os = "linux")]
                let _ =
                    rustix::process::setpriority_process(Some(rustix::thread::gettid()), NICENESS);
            })
            .build()?;
        Ok(Self {
            threads: Box::leak(Box::new(runtime)).handle().clone(),
            lists: Limiter::new(1, MAX_WAITING),
            hashing: Limiter::new(4, MAX_WAITING),
            // Most matches take microseconds, so a long queue is quickly served.
            matching: Limiter::new(1, 8 * MAX_WAITING),
        })
    }

    /// Returns `None` if the tenant has too much work waiting.
    pub async fn run<T: Send + 'static>(
        &self,
        kind: Work<'_>,
        tenant: &str,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        let permits: Vec<Permit> = match kind {
            Work::Matching => vec![self.matching.acquire(tenant).await?],
            // One hash at a time for each list, so that a flood of guesses stalls no other.
            Work::Hashing(list) => vec![
                self.lists.acquire(&format!("{tenant}/{list}")).await?,
                self.hashing.acquire(tenant).await?,
            ],
        };
        let with_permits = move || {
            let result = work();
            // They are held here, since the work goes on even if its caller gives up.
            drop(permits);
            result
        };
        self.threads.spawn_blocking(with_permits).await.ok()
    }
}
