//! The subcommands.

mod check;
mod compare;
mod convert;
mod dispatch;
mod explain;
mod output;
mod render;

pub use dispatch::Command;
