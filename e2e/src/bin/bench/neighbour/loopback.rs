//! Makes the sandbox's loopback hold as little as a real network does. Left alone, it gives each
//! stalled download megabytes of buffer, until every socket of the machine runs short.

use std::process::Command;
use std::{env, fs};

/// This setting belongs to the network namespace.
const SEND_BUFFERS: &str = "/proc/sys/net/ipv4/tcp_wmem";

/// Puts things back when it is dropped.
pub struct NarrowLoopback {
    send_buffers: String,
}

impl NarrowLoopback {
    pub fn set_up() -> Self {
        env::var_os("SANDBOX").expect("the benchmark runs in a sandbox: use `make bench`");
        let before = Self { send_buffers: fs::read_to_string(SEND_BUFFERS).unwrap() };
        fs::write(SEND_BUFFERS, "4096 16384 65536").unwrap();
        // A buffer that holds only one segment would wait for a delayed ACK after each.
        set_mtu("1500");
        before
    }
}

impl Drop for NarrowLoopback {
    fn drop(&mut self) {
        fs::write(SEND_BUFFERS, &self.send_buffers).unwrap();
        set_mtu("65536");
    }
}

fn set_mtu(bytes: &str) {
    assert!(
        Command::new("ip").args(["link", "set", "lo", "mtu", bytes]).status().unwrap().success()
    );
}
