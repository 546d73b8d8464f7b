//! Asks a throw-away HAProxy which certificates and authorities it refuses.
//!
//! A failed load names only the first, so loading again after each would take quadratic time. And
//! a failed command may have another cause, for which no tenant should lose a certificate.

use std::io;
use std::path::Path;
use std::process::Stdio;

use hawser_model::{Certificate, CertificateId, Rejected};

use super::health_reports::HealthReports;
use super::{Folder, Master};
use crate::encoding::File;
use crate::encoding::certificates::{self, LIST, ListedLine, StoredPem};
use crate::encoding::{CONFIG, MAX_PAYLOAD_BYTES, RUNTIME_SOCKET};
use crate::runtime::{Client, Command, RuntimeError};

/// Authorities are tried beside `known_good`, a certificate that HAProxy is known to take.
pub async fn refusals(
    binary: &Path,
    state: &Path,
    known_good: &Certificate,
    suspects: Vec<Rejected>,
) -> io::Result<Vec<(Rejected, String)>> {
    // The name is one letter, since a socket's path has little room.
    let folder = Folder::create(Some(&state.join("t")))?;
    let config = format!(
        "global\n nbthread 1\n maxconn 8\n tune.cli.max-payload-size {MAX_PAYLOAD_BYTES}\n \
         stats socket unix@{RUNTIME_SOCKET} mode 600 level admin\n\
         frontend trial\n timeout client 1s\n bind unix@tls.sock mode 600 ssl crt-list {LIST} strict-sni\n"
    );
    folder.write(&[
        File { path: CONFIG.to_owned(), content: config },
        File { path: LIST.to_owned(), content: String::new() },
    ])?;
    let mut master = Master::spawn(binary, folder.path(), Stdio::null(), HealthReports::default())?;
    let outcome = match master.worker(None).await {
        Ok((client, _)) => try_each(client, known_good, suspects).await.map_err(io::Error::other),
        Err(error) => Err(io::Error::other(error)),
    };
    master.kill().await;
    outcome
}

async fn try_each(
    mut client: Client,
    known_good: &Certificate,
    suspects: Vec<Rejected>,
) -> Result<Vec<(Rejected, String)>, RuntimeError> {
    let mut refusals = Vec::new();
    for suspect in suspects {
        let (certificate, mut stored, options) = match &suspect {
            Rejected::Certificate(certificate) => (&**certificate, Vec::new(), String::new()),
            Rejected::CaBundle(ca) => {
                (known_good, StoredPem::ca(ca), StoredPem::ca_options(ca) + " verify optional")
            }
            Rejected::Port(_) | Rejected::Socket(_) => continue,
        };
        stored
            .push(StoredPem::certificate(certificates::file(&CertificateId::Default), certificate));
        let line = ListedLine {
            file: certificates::file(&CertificateId::Default),
            options,
            filters: "trial.invalid".to_owned(),
        };
        // OpenSSL judges key sizes and signatures only once a listener uses the certificate.
        let trial = async {
            for stored in &stored {
                client.store(stored, true).await?;
            }
            client.run(&[Command::add_crt_list_line(LIST, &line)]).await?;
            client.delete_crt_list_lines(LIST, &[line]).await
        };
        match trial.await {
            Ok(()) => {}
            Err(RuntimeError::Refused { reply, .. }) => refusals.push((suspect, cause(&reply))),
            Err(error) => return Err(error),
        }
        client
            .attempt(&Vec::from_iter(
                stored.iter().map(|it| Command::delete_stored(it.kind, &it.file)),
            ))
            .await?;
    }
    Ok(refusals)
}

/// The line of HAProxy's reply that says what is wrong, without our own file's name.
fn cause(reply: &str) -> String {
    let line = reply.lines().find(|line| !line.starts_with("Inserting")).unwrap_or_default();
    let file = format!(" '{}'", certificates::file(&CertificateId::Default));
    line.replace(&file, "").trim_end_matches('.').to_owned()
}
