//! `--help`, `--version` and `completions`.

use hawser_e2e::command::{hawser, run};
use tokio::process::Command;

#[tokio::test]
async fn there_are_completions_and_help_with_examples() {
    for shell in ["bash", "zsh", "fish"] {
        hawser(&["completions", shell], "").await.says(0, &["explain", "ingress-class"]);
    }
    for command in ["check", "explain", "render", "compare", "convert"] {
        hawser(&[command, "--help"], "")
            .await
            .says(0, &["Examples:", &format!("hawser {command} ")]);
    }
}

#[tokio::test]
async fn the_version_names_the_commit() {
    let head = run(Command::new("git").args(["rev-parse", "HEAD"]), "").await;
    // An archive of the source has no history.
    let commit = if head.code == 0 { head.out.get(..12).unwrap() } else { "unknown commit" };
    let version = env!("CARGO_PKG_VERSION");
    assert_eq!(hawser(&["--version"], "").await.out, format!("hawser {version} ({commit})\n"));
}

#[tokio::test]
async fn the_manual_lists_every_flag() {
    let help = hawser(&["--help"], "").await.out;
    let flags =
        help.lines().filter_map(|line| line.strip_prefix("      --")?.split([' ', '[']).next());
    let missing = Vec::from_iter(flags.filter(|flag| {
        !include_str!("../../../../../docs/operating.md").contains(&format!("`--{flag}`"))
    }));
    assert_eq!(missing, [""; 0]);
}
