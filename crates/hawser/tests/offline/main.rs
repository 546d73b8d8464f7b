//! Black-box tests of the built binary that need neither HAProxy nor an API server.

mod commands;
mod released;
mod snapshots;
