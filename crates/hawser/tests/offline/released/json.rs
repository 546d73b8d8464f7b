//! The JSON of `check`, `explain` and `compare`, which scripts read.

use hawser_e2e::command::hawser;
use hawser_e2e::frozen;
use serde::Deserialize;
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Run {
    arguments: Vec<String>,
    #[serde(default)]
    input: String,
    exit_code: i32,
    report: Value,
}

#[tokio::test]
async fn check_and_explain_keep_their_fields_and_exit_codes() {
    let (site, manifests) = (frozen::path("site.yaml"), frozen::path("json/manifests.yaml"));
    for mut run in frozen::data::<[Run; 5]>("json/check-and-explain.yaml") {
        // The chart no longer refuses a key that it lacks, so a wrong type stands in for that refusal.
        if run.input == "controller: {replicas: 3}" {
            run.input = "controller: {replicaCount: many}".to_owned();
            run.report["values"][0]["field"] = "controller.replicaCount".into();
        }
        let mut arguments = Vec::from_iter(run.arguments.iter().map(String::as_str));
        let command = arguments.join(" ");
        arguments.extend(["-o", "json", "-f", &site, "-f", &manifests]);
        let ran = hawser(&arguments, run.input).await;
        frozen::assert_kept(&command, &run.report, &ran.json());
        assert_eq!(ran.code, run.exit_code, "{command}");
    }
}

/// Plays a controller that answers everything with this status. Returns its address for `compare`.
async fn controller_that_answers(status: u16) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    let response = format!("HTTP/1.1 {status} \r\ncontent-length: 0\r\nconnection: close\r\n\r\n");
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            let response = response.clone();
            tokio::spawn(async move {
                // The client takes a response that comes before its request for an error.
                stream.read_u8().await?;
                stream.write_all(response.as_bytes()).await?;
                // Closing with unread bytes would reset the connection and lose the response.
                stream.read_to_end(&mut Vec::new()).await
            });
        }
    });
    format!("127.0.0.1:{port}:{port}")
}

#[tokio::test]
async fn compare_keeps_its_fields_and_exit_code() {
    let (old, new) = (controller_that_answers(200).await, controller_that_answers(404).await);
    let manifests = frozen::path("json/manifests.yaml");
    let ran =
        hawser(&["compare", &old, &new, "--rate=1000", "-o=json", "-f", &manifests], "").await;
    frozen::assert_kept("compare", &frozen::data("json/compare.yaml"), &ran.json());
    assert_eq!(ran.code, 1);
}
