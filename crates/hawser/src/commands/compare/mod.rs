//! Sends two controllers the same harmless requests, and lists where their answers differ.

mod command;
mod probe;
mod targets;

pub use command::{EXAMPLES, Flags, run};
