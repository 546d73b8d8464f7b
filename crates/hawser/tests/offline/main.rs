//! Black-box tests of the built binary that need neither HAProxy nor an API server.

// This tells clippy that the helpers here are test code too, which may unwrap and panic.
#![cfg(test)]

mod commands;
mod layout;
mod manual;
mod released;
mod snapshots;
