use std::path::Path;
use std::{fs, thread};

use procfs_core::ProcessCGroup;
use rustix::process::{Resource, getrlimit};

use crate::kernel;

const MIB: u64 = 1 << 20;
/// What Hawser and an idle HAProxy need, before any connection.
pub const BASE_MEMORY: u64 = 64 * MIB;
const MEMORY_PER_CONNECTION: u64 = 64 << 10;
/// An upload counts once for each MiB of it that is held, and all of them get an eighth of the memory.
const MEMORY_PER_UPLOAD: u64 = 8 * MIB;
/// cgroup v1 shows the lack of a limit as a huge number. 16 TiB is beyond any pod.
const NO_MEMORY_LIMIT: u64 = 1 << 44;
const CONNECTIONS_PER_THREAD: u64 = 8192;
/// HAProxy has at most this many threads in one group.
const MAX_THREADS: usize = 64;

/// How much HAProxy may take on. Left alone, it sizes itself for the node and not for the pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capacity {
    pub threads: usize,
    pub connections: u64,
    /// Request bodies of unknown length that may be held in memory at once.
    pub buffered_uploads: u64,
    /// The limits of the pod's memory in bytes, and of a process's descriptors.
    pub memory: Option<u64>,
    pub descriptors: Option<u64>,
}

impl Capacity {
    pub fn detect() -> Self {
        // This heeds the CPU quota under both kinds of cgroup.
        let cpus = thread::available_parallelism().map_or(1, usize::from);
        Self::within(
            cpus,
            memory_limit(Path::new("/sys/fs/cgroup"), &kernel::own_cgroups()),
            getrlimit(Resource::Nofile).maximum,
        )
    }

    fn within(cpus: usize, memory: Option<u64>, descriptors: Option<u64>) -> Self {
        let threads = cpus.clamp(1, MAX_THREADS);
        let spare = memory.map_or(u64::MAX, |limit| limit.saturating_sub(BASE_MEMORY));
        let by_memory = (spare / MEMORY_PER_CONNECTION).max(256);
        let by_descriptors = connections_within(descriptors, threads, 0);
        let by_cpu = CONNECTIONS_PER_THREAD * threads.max(2) as u64;
        Self {
            threads,
            connections: by_cpu.min(by_memory).min(by_descriptors),
            buffered_uploads: (spare / MEMORY_PER_UPLOAD).clamp(4, 256),
            memory,
            descriptors,
        }
    }
}

impl Capacity {
    /// The connections that fit beside this many threads and the listeners of TCP services.
    pub fn connections_beside(&self, threads: usize, listeners: usize) -> u64 {
        self.connections.min(connections_within(self.descriptors, threads, listeners))
    }

    /// HAProxy counts a descriptor for each server that it could probe, though it probes only a few at
    /// once. This is how much of its count, at most 100, stands for descriptors that its connections may use.
    pub fn real_descriptors_percent(connections: u64, probes: usize) -> u64 {
        let for_connections = 2 * connections;
        100 * for_connections / (for_connections + probes as u64).max(1)
    }
}

/// HAProxy refuses to start unless it has two descriptors for each connection, the client's and the
/// pod's, beside those for its listeners, its own sockets and each thread's poller.
fn connections_within(descriptors: Option<u64>, threads: usize, listeners: usize) -> u64 {
    let reserved = 100 + 4 * threads as u64 + listeners as u64;
    descriptors.map_or(u64::MAX, |limit| (limit.saturating_sub(reserved) / 2).max(16))
}

/// The lowest limit on our cgroup and those above it.
fn memory_limit(root: &Path, own_cgroups: &[ProcessCGroup]) -> Option<u64> {
    let hierarchies = own_cgroups.iter().filter_map(|group| {
        let path = group.pathname.trim_start_matches('/');
        // cgroup v2 has one hierarchy, whose number is 0.
        if group.hierarchy == 0 {
            Some((root.to_owned(), path, "memory.max"))
        } else if group.controllers == ["memory"] {
            Some((root.join("memory"), path, "memory.limit_in_bytes"))
        } else {
            None
        }
    });
    hierarchies
        .flat_map(|(mount, path, file)| {
            Path::new(path).ancestors().map(move |group| mount.join(group).join(file))
        })
        .filter_map(|file| fs::read_to_string(file).ok()?.trim().parse().ok())
        .filter(|limit| *limit < NO_MEMORY_LIMIT)
        .min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn connections_follow_the_scarcest_resource() {
        for (cpus, memory, descriptors, connections) in [
            (2, None, Some(1 << 30), 16_384),
            (2, None, Some(65_536), 16_384),
            (8, None, None, 65_536),
            (1, None, Some(1024), 460),
            (2, Some(256 * MIB), None, 3072),
            (2, Some(32 * MIB), None, 256),
        ] {
            assert_eq!(Capacity::within(cpus, memory, descriptors).connections, connections);
        }
    }

    #[test]
    fn the_lowest_memory_limit_above_us_counts_under_both_kinds_of_cgroup() {
        let root = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("pod/app/memory.max", "max\n"),
            ("pod/memory.max", "500\n"),
            ("memory/memory.limit_in_bytes", "700\n"),
        ] {
            let file = root.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, limit).unwrap();
        }
        let limit = |text: &str| {
            let groups: procfs_core::ProcessCGroups =
                procfs_core::FromRead::from_read(text.as_bytes()).unwrap();
            memory_limit(root.path(), &groups.0)
        };
        assert_eq!(limit("0::/pod/app\n"), Some(500));
        assert_eq!(limit("5:cpu:/a\n4:memory:/not/mounted\n"), Some(700));
        assert_eq!(limit("0::/\n"), None);
    }
}
