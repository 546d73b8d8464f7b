//! HAProxy's runtime API.

mod client;
mod command;

pub use client::{Client, Info, RuntimeError};
pub use command::Command;
