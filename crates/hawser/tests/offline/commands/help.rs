//! `--help`, `--version` and `completions`.

use hawser_e2e::command::hawser;

#[tokio::test]
async fn there_are_completions_a_version_and_help_with_examples() {
    for shell in ["bash", "zsh", "fish"] {
        hawser(&["completions", shell], "").await.says(0, &["explain", "ingress-class"]);
    }
    hawser(&["--version"], "").await.says(0, &[env!("CARGO_PKG_VERSION")]);
    for command in ["check", "explain", "render", "compare", "convert"] {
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
        !include_str!("../../../../../docs/operating.md").contains(&format!("`--{flag}`"))
    }));
    assert_eq!(missing, [""; 0]);
}
