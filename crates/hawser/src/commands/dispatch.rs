//! Runs a subcommand, prints its outcome, and chooses the exit code.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::Subcommand;
use hawser_k8s::causes;

use super::output::Outcome;
use super::{check, compare, convert, explain, render};
use crate::flags::ClusterFlags;

/// The exit code when a subcommand cannot do its work. 1 means that it found something wrong.
const CANNOT_RUN: u8 = 2;

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Say whether each Ingress, Gateway and route works, differs or is refused
    #[command(after_help = check::EXAMPLES)]
    Check(check::Flags),
    /// Say what happens to a request, and why
    #[command(after_help = explain::EXAMPLES)]
    Explain(explain::Flags),
    /// Print or write HAProxy's configuration and maps
    #[command(after_help = render::EXAMPLES)]
    Render(render::Flags),
    /// Send two controllers the same harmless requests, and list where they differ
    #[command(after_help = compare::EXAMPLES)]
    Compare(compare::Flags),
    /// Print the objects of Gateway API that serve what the Ingresses do
    #[command(after_help = convert::EXAMPLES)]
    Convert(convert::Flags),
    /// Print completions for a shell
    #[command(after_help = "Example:\n  source <(hawser completions bash)")]
    Completions { shell: clap_complete::Shell },
}

impl Command {
    pub fn cluster_flags(&mut self) -> Option<&mut ClusterFlags> {
        match self {
            Self::Check(check::Flags { input, .. })
            | Self::Explain(explain::Flags { input, .. })
            | Self::Render(render::Flags { input, .. })
            | Self::Convert(convert::Flags { input, .. })
            | Self::Compare(compare::Flags { input, .. }) => Some(&mut input.cluster),
            Self::Completions { .. } => None,
        }
    }

    /// `definition` gives the whole command line, from which completions are made.
    pub fn run(self, definition: fn() -> clap::Command) -> ExitCode {
        match self.run_and_print(definition) {
            Ok(Outcome { is_partial: true, .. }) => ExitCode::from(CANNOT_RUN),
            Ok(Outcome { succeeded: true, .. }) => ExitCode::SUCCESS,
            Ok(_) => ExitCode::FAILURE,
            Err(error) => {
                eprintln!("error: {}", causes(error.as_ref()));
                ExitCode::from(CANNOT_RUN)
            }
        }
    }

    fn run_and_print(self, definition: fn() -> clap::Command) -> Result<Outcome> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let outcome = runtime.block_on(self.outcome(definition))?;
        match io::stdout().write_all(outcome.text.as_bytes()) {
            // A reader that stops early, such as `head`, is no failure.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(outcome),
        }
    }

    async fn outcome(self, definition: fn() -> clap::Command) -> Result<Outcome> {
        match self {
            Self::Check(flags) => check::run(flags).await,
            Self::Explain(flags) => explain::run(flags).await,
            Self::Render(flags) => render::run(flags).await,
            Self::Compare(flags) => compare::run(flags).await,
            Self::Convert(flags) => convert::run(flags).await,
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut definition(), "hawser", &mut script);
                Ok(Outcome::success(String::from_utf8(script)?))
            }
        }
    }
}
