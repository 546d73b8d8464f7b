//! Subcommands that need HAProxy or a cluster. Their tests on files are in `crates/hawser/tests`.

mod check;
mod compare;
mod explain;
mod gateways;
mod render;
