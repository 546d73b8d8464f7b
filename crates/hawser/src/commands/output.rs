//! What a subcommand prints.

use anyhow::Result;
use clap::ValueEnum;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Output {
    Text,
    Json,
}

pub struct Outcome {
    pub text: String,
    /// False if the subcommand found something wrong, such as a refused Ingress.
    pub succeeded: bool,
    /// Some input could not be read, so the verdict is not about all of it.
    pub is_partial: bool,
}

impl Outcome {
    pub fn success(text: String) -> Self {
        Self { text, succeeded: true, is_partial: false }
    }
}

impl Output {
    pub fn render(
        self,
        report: &(impl Serialize + std::fmt::Display),
        succeeded: bool,
    ) -> Result<Outcome> {
        let text = if self == Self::Json {
            serde_json::to_string_pretty(report)? + "\n"
        } else {
            report.to_string()
        };
        Ok(Outcome { text, succeeded, is_partial: false })
    }
}
