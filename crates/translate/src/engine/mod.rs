//! The incremental core. Work is done in units, each a pure function of what it reads, and a change
//! redoes only the units that read it. Nothing in here knows Ingress or any other API.

mod index;
mod input;
mod ledger;
mod maps;
mod output;
mod scheduler;

pub use index::Index;
pub use input::{Input, Lookup, Waiting};
pub use ledger::Settlement;
pub use maps::store;
pub use output::{Output, TranslatedHost};
pub use scheduler::Scheduler;
