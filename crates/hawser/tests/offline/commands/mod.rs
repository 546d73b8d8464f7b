//! Subcommands that read only files.

mod check;
mod convert;
mod explain;
mod gateways;
mod help;
mod input;
mod render;
mod selection;
