//! How each part of the model is spelt in HAProxy. Files and commands both take it from here.
//!
//! Paths are relative to the state folder, where HAProxy runs.

pub mod assets;
pub mod backends;
pub mod certificates;
pub mod policies;
pub mod routes;

pub const CONFIG: &str = "haproxy.cfg";
pub const RUNTIME_SOCKET: &str = "runtime.sock";
pub const MASTER_SOCKET: &str = "master.sock";
pub const AGENT_CONFIG: &str = "agent.cfg";
pub const AGENT_SOCKET: &str = "agent.sock";
pub const EXIT_SOCKET: &str = "exit.sock";
pub const TLS_SOCKET: &str = "tls.sock";

/// Holds the largest bundle of authorities.
pub const MAX_PAYLOAD_BYTES: usize = 1 << 20;

/// A line of a map. Neither key nor value holds a space.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub map: String,
    pub key: String,
    pub value: String,
}

impl Entry {
    pub fn new(map: &str, key: impl ToString, value: impl ToString) -> Self {
        Self { map: map.to_owned(), key: key.to_string(), value: value.to_string() }
    }
}
