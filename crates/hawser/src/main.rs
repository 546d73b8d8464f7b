//! Hawser's binary. It reads the flags, and runs a subcommand or the controller.

mod cli;
mod commands;
mod config;
mod flags;
mod input;

use std::process::ExitCode;

use hawser_controller::telemetry::logging;

use cli::Cli;
use flags::ControllerFlags;

/// These threads watch, elect and answer probes. The sync loop has the main thread to itself.
const WORKER_THREADS: usize = 2;

fn main() -> ExitCode {
    let Cli { command, warnings, flags } = Cli::read();
    if let Some(command) = command {
        return command.run(Cli::definition);
    }
    let log = logging::start(flags.log.log_format.into(), &flags.log.log_level);
    for warning in warnings {
        tracing::warn!("{warning}");
    }
    let outcome = run_controller(&flags);
    if let Err(error) = &outcome {
        tracing::error!("{}", hawser_k8s::causes(error.as_ref()));
    }
    log.flush();
    if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn run_controller(flags: &ControllerFlags) -> anyhow::Result<()> {
    let config = config::controller(flags)?;
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(WORKER_THREADS)
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(hawser_controller::run(config));
    runtime.shutdown_background();
    outcome
}
