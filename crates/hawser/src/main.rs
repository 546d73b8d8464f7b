//! Hawser's binary: flags, watches, the sync loop, status, the webhook, metrics and subcommands.

mod api;
mod commands;
mod controller;
mod explanation;
mod flags;
mod input;
mod lifecycle;
mod ports;
mod problems;
mod queries;
mod self_signed;
mod status;
mod sync;
mod telemetry;
mod watch;
mod webhook;

use std::process::ExitCode;

use flags::Flags;

fn main() -> ExitCode {
    let mut flags = Flags::read();
    if let Some(command) = flags.command.take() {
        return command.run();
    }
    let log = telemetry::logging::start(&flags.log);
    let outcome = run(flags);
    if let Err(error) = &outcome {
        tracing::error!("{}", api::causes(error.as_ref()));
    }
    log.flush();
    if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn run(flags: Flags) -> anyhow::Result<()> {
    // The sync loop has the main thread to itself. These two watch, elect and answer probes.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    let outcome = runtime.block_on(controller::run(flags));
    runtime.shutdown_background();
    outcome
}
