//! Looks into a running HAProxy.

use std::collections::BTreeSet;
use std::path::PathBuf;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;

pub struct RuntimeSocket(pub PathBuf);

impl RuntimeSocket {
    pub async fn ask(&self, command: &str) -> String {
        let mut stream = UnixStream::connect(&self.0).await.unwrap();
        stream.write_all(format!("{command}\n").as_bytes()).await.unwrap();
        stream.shutdown().await.unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).await.unwrap();
        reply
    }

    pub async fn info(&self, name: &str) -> u64 {
        let text = self.ask("show info").await;
        text.lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix(": ")?.parse().ok())
            .unwrap()
    }

    /// Every map entry, backend, server, certificate and listing, one to a line.
    pub async fn contents(&self) -> Vec<String> {
        let mut all = Vec::new();
        for row in self.rows("show map").await {
            let map = row.split(['(', ')']).nth(1).unwrap();
            let entries = self.rows(&format!("show map {map}")).await;
            all.extend(
                entries.iter().map(|entry| format!("{map} {}", entry.split_once(' ').unwrap().1)),
            );
        }
        for row in self.rows("show stat -1 6 -1").await {
            let fields: Vec<_> = row.split(',').collect();
            let (backend, server, status, weight, address) =
                (fields[0], fields[1], fields[17], fields[18], fields[73]);
            let status =
                if server == "BACKEND" && !status.contains("UNPUB") { "published" } else { status };
            let status = if status == "no check" { "UP" } else { status };
            all.push(format!("backend {backend} {server} {status} {weight} {address}"));
        }
        for file in BTreeSet::from_iter(self.rows("show ssl cert").await) {
            let details = self.rows(&format!("show ssl cert {file}")).await;
            let shown = details
                .iter()
                .filter(|line| line.starts_with("Subject") || line.starts_with("Chain"));
            all.push(format!("certificate {file} {:?}", Vec::from_iter(shown)));
        }
        // The system's own bundle is there for HAProxy's HTTP client.
        all.extend(
            self.rows("show ssl ca-file").await.into_iter().filter(|row| row.starts_with("certs/")),
        );
        all.extend(self.rows("show ssl crt-list certs.list").await);
        all.sort();
        all
    }

    async fn rows(&self, command: &str) -> Vec<String> {
        self.ask(command)
            .await
            .lines()
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .map(str::to_owned)
            .collect()
    }
}
