//! The subcommands. Each exits 2 when it cannot do its work.

mod check;
mod compare;
mod explain;
mod render;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Subcommand, ValueEnum};
use serde::Serialize;

use crate::api;
use crate::flags::{ClusterFlags, Flags};

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Say whether each Ingress works, differs or is refused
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
    /// Print completions for a shell
    #[command(after_help = "Example:\n  source <(hawser completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Output {
    Text,
    Json,
}

/// What to print, and whether it is all well.
struct Outcome {
    text: String,
    is_well: bool,
}

impl Output {
    fn of(self, report: &(impl Serialize + std::fmt::Display), is_well: bool) -> Result<Outcome> {
        let text = if self == Self::Json {
            serde_json::to_string_pretty(report)? + "\n"
        } else {
            report.to_string()
        };
        Ok(Outcome { text, is_well })
    }
}

impl Command {
    pub fn cluster_flags(&mut self) -> Option<&mut ClusterFlags> {
        match self {
            Self::Check(check::Flags { input, .. })
            | Self::Explain(explain::Flags { input, .. })
            | Self::Render(render::Flags { input, .. })
            | Self::Compare(compare::Flags { input, .. }) => Some(&mut input.cluster),
            Self::Completions { .. } => None,
        }
    }

    pub fn run(self) -> ExitCode {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let printed = runtime
            .map_err(Into::into)
            .and_then(|runtime| runtime.block_on(self.outcome()))
            .and_then(|outcome| {
                match io::stdout().write_all(outcome.text.as_bytes()) {
                    // As under `| head`.
                    Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
                    _ => Ok(outcome.is_well),
                }
            });
        match printed {
            Ok(is_well) => ExitCode::from(u8::from(!is_well)),
            Err(error) => {
                eprintln!("error: {}", api::causes(error.as_ref()));
                ExitCode::from(2)
            }
        }
    }

    async fn outcome(self) -> Result<Outcome> {
        match self {
            Self::Check(flags) => check::run(flags).await,
            Self::Explain(flags) => explain::run(flags).await,
            Self::Render(flags) => render::run(flags).await,
            Self::Compare(flags) => compare::run(flags).await,
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Flags::definition(), "hawser", &mut script);
                Ok(Outcome { text: String::from_utf8(script)?, is_well: true })
            }
        }
    }
}
