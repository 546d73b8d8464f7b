//! What Linux tells of processes and sockets in `/proc`. On other systems it tells nothing.

use procfs_core::net::{TcpNetEntries, TcpNetEntry};
use procfs_core::process::Stat;
use procfs_core::{ExplicitSystemInfo, FromRead, FromReadSI, ProcessCGroup, ProcessCGroups};
use rustix::param::{clock_ticks_per_second, page_size};

/// The memory that a process holds, and the processor time that it has used.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub resident_bytes: u64,
    cpu_ticks: u64,
}

impl Usage {
    /// Returns `None` if the process has ended.
    pub fn of(pid: u64) -> Option<Self> {
        let stat = <Stat as FromRead>::from_file(format!("/proc/{pid}/stat")).ok()?;
        Some(Self {
            resident_bytes: stat.rss * page_size() as u64,
            cpu_ticks: stat.utime + stat.stime,
        })
    }

    pub fn cpu_seconds(self) -> f64 {
        self.cpu_ticks as f64 / clock_ticks_per_second() as f64
    }

    pub(crate) fn cpu_ticks(self) -> u64 {
        self.cpu_ticks
    }
}

pub fn own_cgroups() -> Vec<ProcessCGroup> {
    let groups = <ProcessCGroups as FromRead>::from_file("/proc/self/cgroup");
    groups.map(|groups| groups.0).unwrap_or_default()
}

/// Every TCP socket in our network namespace.
pub fn tcp_sockets() -> impl Iterator<Item = TcpNetEntry> {
    // Of these facts, the tables of sockets depend only on the byte order.
    let system = ExplicitSystemInfo {
        boot_time_secs: 0,
        ticks_per_second: clock_ticks_per_second(),
        page_size: page_size() as u64,
        is_little_endian: cfg!(target_endian = "little"),
    };
    ["/proc/net/tcp", "/proc/net/tcp6"]
        .into_iter()
        .filter_map(move |file| <TcpNetEntries as FromReadSI>::from_file(file, &system).ok())
        .flat_map(|table| table.0)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn our_own_memory_cgroups_and_sockets_are_found() {
        assert!(Usage::of(std::process::id().into()).unwrap().resident_bytes > 1 << 20);
        assert!(Usage::of(u64::MAX).is_none());
        assert!(!own_cgroups().is_empty());
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        assert!(tcp_sockets().any(|socket| socket.local_address == address));
    }
}
