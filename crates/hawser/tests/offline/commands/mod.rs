//! Subcommands that read only files.

mod check;
mod explain;
mod help;
mod input;
mod render;
mod selection;
