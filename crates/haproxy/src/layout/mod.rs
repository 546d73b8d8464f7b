//! How each part of the model is spelt in HAProxy. Files and commands both take it from here.
//!
//! Paths are relative to the state folder, where HAProxy runs.

pub mod backends;
pub mod certificates;
pub mod routes;

pub const CONFIG: &str = "haproxy.cfg";
pub const RUNTIME_SOCKET: &str = "runtime.sock";
pub const MASTER_SOCKET: &str = "master.sock";
