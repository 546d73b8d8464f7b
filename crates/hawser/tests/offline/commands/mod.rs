//! Subcommands that read only files.

mod check;
mod convert;
mod differences;
mod explain;
mod gateways;
mod help;
mod input;
mod render;
mod selection;
mod tracing;
mod unsupported;
