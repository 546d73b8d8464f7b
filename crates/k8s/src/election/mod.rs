//! Leader election on a Lease. `elector` holds the rules, `driver` makes the calls that they ask
//! for, and `handle` is what the rest of the program sees.

mod driver;
mod elector;
mod handle;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;

pub use handle::Election;
