//! `check`, `explain`, `render`, `compare` and `completions`.

mod check;
mod compare;
mod explain;
mod input;

use std::process::Stdio;

use hawser_e2e::built;
use serde_json::Value;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

const MANIFESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/applications/manifests");

#[derive(Debug)]
struct Ran {
    code: i32,
    out: String,
    error: String,
}

impl Ran {
    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{self:?}"))
    }

    #[track_caller]
    fn says(&self, code: i32, words: &[&str]) {
        let text = [self.out.as_str(), &self.error].concat();
        let missing = Vec::from_iter(words.iter().filter(|word| !text.contains(**word)));
        assert!(
            self.code == code && missing.is_empty(),
            "exit {}, without {missing:?}:\n{text:.3000}",
            self.code
        );
    }
}

async fn hawser(arguments: &[&str], input: impl AsRef<[u8]>) -> Ran {
    let mut child = Command::new(built("hawser"))
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // It may rightly stop reading.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref()).await;
    let output = child.wait_with_output().await.unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran {
        code: output.status.code().unwrap(),
        out: text(output.stdout),
        error: text(output.stderr),
    }
}

#[tokio::test]
async fn what_render_writes_passes_haproxys_check_and_holds_keys_only_if_asked() {
    let printed = hawser(&["render", "-f", MANIFESTS], "").await;
    printed.says(0, &["# ==> haproxy.cfg <==", "grafana.example.test/ ", "BEGIN CERTIFICATE"]);
    assert!(!printed.out.contains("PRIVATE KEY") && !printed.out.contains("testsalt"));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().to_str().unwrap();
    hawser(
        &[
            "render",
            "-f",
            MANIFESTS,
            "--enable-ssl-passthrough",
            "--include-keys",
            "--output-dir",
            path,
        ],
        "",
    )
    .await
    .says(0, &["wrote"]);
    let checked = Command::new("haproxy")
        .args(["-C", path, "-c", "-dW", "-f", "haproxy.cfg"])
        .output()
        .await
        .unwrap();
    assert!(checked.status.success(), "{}", String::from_utf8_lossy(&checked.stderr));
}

#[tokio::test]
async fn there_are_completions_a_version_and_help_with_examples() {
    for shell in ["bash", "zsh", "fish"] {
        hawser(&["completions", shell], "").await.says(0, &["explain", "ingress-class"]);
    }
    hawser(&["--version"], "").await.says(0, &[env!("CARGO_PKG_VERSION")]);
    for command in ["check", "explain", "render", "compare"] {
        hawser(&[command, "--help"], "")
            .await
            .says(0, &["Examples:", &format!("hawser {command} ")]);
    }
}

#[tokio::test]
async fn the_manual_lists_every_flag() {
    let help = hawser(&["--help"], "").await.out;
    let flags =
        help.lines().filter_map(|line| line.strip_prefix("      --")?.split([' ', '[']).next());
    let missing = Vec::from_iter(flags.filter(|flag| {
        !include_str!("../../../../docs/operating.md").contains(&format!("`--{flag}`"))
    }));
    assert_eq!(missing, [""; 0]);
}
