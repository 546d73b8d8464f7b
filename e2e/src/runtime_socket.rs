//! Looks into a running HAProxy.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;

use crate::eventually;

pub struct RuntimeSocket(pub PathBuf);

impl RuntimeSocket {
    /// Asks again while Hawser's own work on certificates holds HAProxy's lock.
    pub async fn ask(&self, command: &str) -> String {
        eventually("the certificates are unlocked", async || {
            let reply = self.ask_once(command).await;
            if reply.contains("are currently locked") { Err(reply) } else { Ok(reply) }
        })
        .await
    }

    pub async fn ask_once(&self, command: &str) -> String {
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

    /// [`Self::routing`], and every stored certificate.
    ///
    /// Do not ask while Hawser may be storing a certificate. If `new ssl` or `set ssl` finds the
    /// lock that `show ssl cert` takes, HAProxy 3.4.7 never frees that lock again.
    pub async fn contents(&self) -> Vec<String> {
        let mut all = self.routing().await;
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
        all.sort();
        all
    }

    /// Every map entry, backend, server and line of a certificate list, one to a line. The lines are
    /// sorted, so a pattern's line includes its position.
    pub async fn routing(&self) -> Vec<String> {
        let mut all = Vec::new();
        for row in self.rows("show map").await {
            let map = row.split(['(', ')']).nth(1).unwrap();
            let entries = self.rows(&format!("show map {map}")).await;
            // Each row starts with the entry's address in memory.
            let entries = entries.iter().map(|entry| entry.split_once(' ').unwrap().1);
            if map.contains("patterns") {
                all.extend(with_positions(entries).iter().map(|entry| format!("{map} {entry}")));
            } else {
                all.extend(entries.map(|entry| format!("{map} {entry}")));
            }
        }
        let with_tls = self.servers_with_tls().await;
        for row in self.rows("show stat -1 6 -1").await {
            let fields: Vec<_> = row.split(',').collect();
            let (backend, server, status, weight, address) =
                (fields[0], fields[1], fields[17], fields[18], fields[73]);
            let status =
                if server == "BACKEND" && !status.contains("UNPUB") { "published" } else { status };
            let status = if status == "no check" { "UP" } else { status };
            let tls = if with_tls.contains(&format!("{backend}/{server}")) { " tls" } else { "" };
            all.push(format!("backend {backend} {server} {status} {weight} {address}{tls}"));
        }
        for list in self.rows("show ssl crt-list").await {
            let lines = self.rows(&format!("show ssl crt-list {list}")).await;
            all.extend(lines.iter().map(|line| format!("{list} {line}")));
        }
        all.sort();
        all
    }

    /// Each as `BACKEND/SERVER`. HAProxy shows none of a server's other TLS options, so
    /// `backend_tls.rs` compares those by what a pod sees.
    async fn servers_with_tls(&self) -> BTreeSet<String> {
        let state = self.ask("show servers state").await;
        // The first line is the format's version.
        let mut lines = state.lines().skip(1);
        let columns = Vec::from_iter(lines.next().unwrap().trim_start_matches("# ").split(' '));
        let mut servers = BTreeSet::new();
        for line in lines.filter(|line| !line.is_empty()) {
            let row = BTreeMap::from_iter(columns.iter().copied().zip(line.split(' ')));
            if row["srv_use_ssl"] == "1" {
                servers.insert(format!("{}/{}", row["be_name"], row["srv_name"]));
            }
        }
        servers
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

/// Adds to each pattern its position in its table, because the first match wins. The order of the
/// tables that share a map does not matter, as each pattern matches only its own table's digest.
fn with_positions<'a>(entries: impl Iterator<Item = &'a str>) -> Vec<String> {
    const DIGEST_DIGITS: usize = 24;
    let mut counts = BTreeMap::<&str, usize>::new();
    let mut all = Vec::new();
    for entry in entries {
        // A key is `(*LIMIT_MATCH=N)^`, one letter, the table's digest, and then the pattern.
        let table = &entry.split_once('^').unwrap().1[1..=DIGEST_DIGITS];
        assert!(table.bytes().all(|byte| byte.is_ascii_hexdigit()), "no digest in {entry}");
        let position = counts.entry(table).or_default();
        *position += 1;
        all.push(format!("{entry} (pattern {position})"));
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_of_patterns_counts_within_a_table_and_not_between_tables() {
        let entry = |digit: &str, path| format!("(*LIMIT_MATCH=9)^m{}{path} x", digit.repeat(24));
        let (first, second, other) = (entry("a", "/1"), entry("a", "/2"), entry("b", "/1"));
        let seen = |entries: [&str; 3]| BTreeSet::from_iter(with_positions(entries.into_iter()));
        assert_eq!(seen([&first, &second, &other]), seen([&other, &first, &second]));
        assert_ne!(seen([&first, &second, &other]), seen([&second, &first, &other]));
    }
}
