//! The harness for black-box tests of the built binary. It knows nothing of Hawser's other crates.
//!
//! The end-to-end tests run inside `scripts/sandbox`, beside a real API server that they all share.
//! Each has a [`World`]: a namespace and an ingress class of its own. The tests in
//! `crates/hawser/tests` have no sandbox, and use only [`command`], [`frozen`] and [`objects`].

pub mod api_proxy;
pub mod certificates;
pub mod client;
pub mod collector;
pub mod command;
pub mod control_plane;
pub mod dns;
pub mod expectation;
pub mod frozen;
pub mod gateway;
pub mod grpc;
pub mod hawser;
pub mod load;
pub mod network;
pub mod objects;
pub mod ocsp;
pub mod pod;
pub mod process;
pub mod program;
pub mod runtime_socket;
pub mod status_watch;
pub mod udp;
pub mod wait;
pub mod world;

pub use hawser::Hawser;
pub use pod::Pod;
pub use wait::eventually;
pub use world::World;

use std::path::PathBuf;
use std::sync::atomic::{AtomicU16, Ordering};

/// The first of `count` ports that no other test has, below the range that clients get.
pub fn free_ports(count: u16) -> u16 {
    static NEXT: AtomicU16 = AtomicU16::new(20_000);
    NEXT.fetch_add(count, Ordering::Relaxed)
}

/// A program that Cargo built along with this one.
pub fn built(name: &str) -> PathBuf {
    let own = std::env::current_exe().unwrap();
    let found =
        own.ancestors().skip(1).take(2).map(|folder| folder.join(name)).find(|path| path.is_file());
    found.unwrap_or_else(|| panic!("{name} is not built; run `make test`"))
}
