//! Answers "can I switch?" before anything is installed.

mod command;
mod findings;
mod gateways;
mod predecessor;
mod report;
mod retirement;
mod values;

pub use command::{EXAMPLES, Flags, run};
