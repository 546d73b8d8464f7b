//! Subcommands that read only files.

mod check;
mod differences;
mod explain;
mod help;
mod input;
mod render;
mod selection;
