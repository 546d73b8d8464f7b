//! Processes that a test started, by id.

use std::fs;

pub use rustix::process::Signal;
use rustix::process::{Pid, kill_process};

pub fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}

pub fn is_running(pid: u32) -> bool {
    status(pid, "State").is_some_and(|state| !state.starts_with('Z'))
}

pub fn children(parent: u32) -> Vec<u32> {
    let all = fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    all.filter(|pid| status(*pid, "PPid") == Some(parent.to_string())).collect()
}

/// `VmRSS` is the resident memory now, and `VmHWM` its peak.
pub fn megabytes(pid: u32, field: &str) -> f64 {
    status(pid, field).unwrap().trim_end_matches(" kB").parse::<f64>().unwrap() * 1024.0 / 1e6
}

/// Its memory, where a page that it shares counts only in part.
pub fn proportional_megabytes(pid: u32) -> f64 {
    let size = field_of(pid, "smaps_rollup", "Pss").unwrap();
    size.trim_end_matches(" kB").parse::<f64>().unwrap() * 1024.0 / 1e6
}

fn status(pid: u32, field: &str) -> Option<String> {
    field_of(pid, "status", field)
}

fn field_of(pid: u32, file: &str, field: &str) -> Option<String> {
    let text = fs::read_to_string(format!("/proc/{pid}/{file}")).ok()?;
    text.lines()
        .find_map(|line| Some(line.strip_prefix(field)?.strip_prefix(':')?.trim().to_owned()))
}

/// The inodes of the IPv4 sockets that listen on a port. A socket that is opened again gets another.
pub fn listening_sockets(port: u16) -> Vec<String> {
    let (table, suffix) = (fs::read_to_string("/proc/net/tcp").unwrap(), format!(":{port:04X}"));
    let rows = table.lines().map(|row| Vec::from_iter(row.split_whitespace()));
    let listening = rows.filter(|row| row[1].ends_with(&suffix) && row[3] == "0A");
    let inodes = std::collections::BTreeSet::from_iter(listening.map(|row| row[9].to_owned()));
    assert!(!inodes.is_empty(), "nothing listens on port {port}");
    inodes.into_iter().collect()
}
