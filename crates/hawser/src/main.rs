//! Hawser's binary. It reads the flags, and runs a subcommand or the controller.

mod cli;
mod commands;
mod config;
mod flags;
mod input;
#[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
mod static_glibc;

use std::process::ExitCode;

use hawser_controller::telemetry::logging;

use cli::Cli;
use flags::ControllerFlags;

/// These threads watch, elect and answer probes. The sync loop has the main thread to itself.
const WORKER_THREADS: usize = 2;

fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
    static_glibc::use_only_built_in_lookups();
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
    if !cfg!(target_os = "linux") {
        anyhow::bail!(
            "the controller runs only on Linux; the subcommands, such as `check`, work here"
        );
    }
    let config = config::controller(flags)?;
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(WORKER_THREADS)
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(hawser_controller::run(config));
    runtime.shutdown_background();
    outcome
}
