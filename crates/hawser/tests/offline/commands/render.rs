//! `render` on files.

use hawser_e2e::command::{MANIFESTS, hawser};

#[tokio::test]
async fn what_render_prints_holds_no_keys_or_passwords() {
    let printed = hawser(&["render", "-f", MANIFESTS], "").await;
    printed.says(0, &["# ==> haproxy.cfg <==", "grafana.example.test/ ", "BEGIN CERTIFICATE"]);
    assert!(!printed.out.contains("PRIVATE KEY") && !printed.out.contains("testsalt"));
}
