//! A memory limit that the kernel enforces, under either version of cgroups.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

const REMOVAL_DEADLINE: Duration = Duration::from_secs(10);

/// The files of one version.
struct Files {
    limit: &'static str,
    /// Writing 0 to it turns swapping off.
    swap: &'static str,
    peak: &'static str,
    /// Has a line `oom_kill COUNT`.
    events: &'static str,
}

const V1: Files = Files {
    limit: "memory.limit_in_bytes",
    swap: "memory.swappiness",
    peak: "memory.max_usage_in_bytes",
    events: "memory.oom_control",
};
const V2: Files = Files {
    limit: "memory.max",
    swap: "memory.swap.max",
    peak: "memory.peak",
    events: "memory.events",
};

/// It is removed when it is dropped, which must come after its processes were ended.
pub struct Cgroup {
    folder: PathBuf,
    files: Files,
}

/// The folder of this process's own group, in the hierarchy that has the memory controller.
fn own_group() -> PathBuf {
    let own = fs::read_to_string("/proc/self/cgroup").unwrap();
    let under = |mount: &str, marker: &str| {
        own.lines().find_map(|line| Some(Path::new(mount).join(line.split_once(marker)?.1)))
    };
    let found = under("/sys/fs/cgroup/memory", ":memory:/").or(under("/sys/fs/cgroup", "0::/"));
    found.expect("this process is in no cgroup with a memory controller")
}

impl Cgroup {
    pub fn create(limit: u64) -> Self {
        let parent = env::var_os("CGROUP").map_or_else(own_group, PathBuf::from);
        let fail = |error| -> ! {
            panic!(
                "cannot limit memory beneath {parent:?}: {error}; run as root, and under cgroup v2 \
                 name a group without processes with CGROUP=FOLDER"
            )
        };
        let control = parent.join("cgroup.subtree_control");
        let files = if control.exists() { V2 } else { V1 };
        if control.exists() {
            fs::write(control, "+memory").unwrap_or_else(|error| fail(error));
        }
        let folder = parent.join(format!("hawser-bench-{:08x}", fastrand::u32(..)));
        fs::create_dir(&folder).unwrap_or_else(|error| fail(error));
        let group = Self { folder, files };
        fs::write(group.folder.join(group.files.limit), limit.to_string()).unwrap();
        // A kernel without swap has no such file.
        let swap = group.folder.join(group.files.swap);
        if swap.exists() {
            fs::write(swap, "0").unwrap();
        }
        group
    }

    /// A shell command that moves its shell into the group.
    pub fn join_command(&self) -> String {
        format!("echo $$ >'{}/cgroup.procs'", self.folder.display())
    }

    /// Under version 2 this includes the buffers of sockets, and under version 1 it does not.
    pub fn peak_bytes(&self) -> u64 {
        self.read(self.files.peak).trim().parse().unwrap()
    }

    pub fn oom_kills(&self) -> u64 {
        let events = self.read(self.files.events);
        events.lines().find_map(|line| line.strip_prefix("oom_kill ")?.parse().ok()).unwrap()
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.folder.join(file)).unwrap_or_else(|error| panic!("{file}: {error}"))
    }
}

impl Drop for Cgroup {
    fn drop(&mut self) {
        // HAProxy ends a moment after Hawser does.
        let started = Instant::now();
        while let Err(error) = fs::remove_dir(&self.folder) {
            if started.elapsed() > REMOVAL_DEADLINE {
                return eprintln!("cannot remove {:?}: {error}", self.folder);
            }
            thread::sleep(Duration::from_millis(20));
        }
    }
}
