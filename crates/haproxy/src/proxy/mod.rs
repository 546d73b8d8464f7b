//! Owns HAProxy, and chooses between an update and a load.

mod crowding;
mod decision;
mod drain;
mod dropped_records;
mod ejections;
mod health;
mod outcome;
mod preflight;
mod staples;
mod supervisor;
mod worker;

pub use outcome::{Applied, ApplyError, LoadReason, WorkerStats};
pub use supervisor::Proxy;
