//! Makes the sandbox's loopback hold as little as a real network does. Left alone, it gives each
//! stalled download megabytes of buffer, until every socket of the machine runs short.

use std::process::Command;
use std::{env, fs};

/// These settings belong to the network namespace.
const BUFFERS: [&str; 2] = ["/proc/sys/net/ipv4/tcp_wmem", "/proc/sys/net/ipv4/tcp_rmem"];

/// Puts things back when it is dropped.
pub struct NarrowLoopback {
    buffers: [String; 2],
}

impl NarrowLoopback {
    pub fn set_up() -> Self {
        env::var_os("SANDBOX").expect("the benchmark runs in a sandbox: use `make bench`");
        let before = Self { buffers: BUFFERS.map(|file| fs::read_to_string(file).unwrap()) };
        for file in BUFFERS {
            fs::write(file, "4096 32768 65536").unwrap();
        }
        // A buffer that holds only one segment would wait for a delayed ACK after each.
        set_mtu("1500");
        before
    }
}

impl Drop for NarrowLoopback {
    fn drop(&mut self) {
        for (file, sizes) in BUFFERS.iter().zip(&self.buffers) {
            fs::write(file, sizes).unwrap();
        }
        set_mtu("65536");
    }
}

fn set_mtu(bytes: &str) {
    assert!(
        Command::new("ip").args(["link", "set", "lo", "mtu", bytes]).status().unwrap().success()
    );
}
