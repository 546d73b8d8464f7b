//! One name in a table, from all the routes that serve it.

mod own_ports;
mod ranking;
mod shared_ports;

pub use own_ports::translate;
pub use shared_ports::{Claim, translate as translate_shared};
