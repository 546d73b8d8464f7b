//! `render`, judged by HAProxy.

use hawser_e2e::command::{MANIFESTS, hawser};
use tokio::process::Command;

#[tokio::test]
async fn what_render_writes_with_keys_passes_haproxys_check() {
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
