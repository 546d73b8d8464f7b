//! Runs the binary until it exits, as a user runs a subcommand.

use std::process::Stdio;

use serde_json::Value;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::built;

/// The folder of manifests as real applications have them.
pub const MANIFESTS: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/applications/manifests");

/// The exit code, standard output and standard error of one run.
#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub error: String,
}

impl Ran {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{self:?}"))
    }

    #[track_caller]
    pub fn says(&self, code: i32, words: &[&str]) {
        let text = [self.out.as_str(), &self.error].concat();
        let missing = Vec::from_iter(words.iter().filter(|word| !text.contains(**word)));
        assert!(
            self.code == code && missing.is_empty(),
            "exit {}, without {missing:?}:\n{text:.3000}",
            self.code
        );
    }
}

/// Runs `hawser` with these arguments, and with `input` on its standard input.
pub async fn hawser(arguments: &[&str], input: impl AsRef<[u8]>) -> Ran {
    run(Command::new(built("hawser")).args(arguments), input).await
}

/// Runs a command that the caller has prepared, for example with environment variables.
pub async fn run(command: &mut Command, input: impl AsRef<[u8]>) -> Ran {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    // The program may rightly stop reading, as when its input is over the limit.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref()).await;
    let output = child.wait_with_output().await.unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran {
        code: output.status.code().unwrap(),
        out: text(output.stdout),
        error: text(output.stderr),
    }
}
