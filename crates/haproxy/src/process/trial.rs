//! Asks a throw-away HAProxy which certificates it refuses.
//!
//! A failed load names only the first, so loading again after each would take quadratic time. And
//! a failed command may have another cause, for which no tenant should lose a certificate.

use std::io;
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;

use hawser_model::{Certificate, CertificateId};

use super::{Folder, Master};
use crate::layout::certificates::{self, LIST, Listing};
use crate::layout::{CONFIG, RUNTIME_SOCKET};
use crate::render::File;
use crate::runtime::{Client, Command, RuntimeError};

pub type Refusal = (Arc<Certificate>, String);

pub async fn refusals(
    binary: &Path,
    state: &Path,
    suspects: impl IntoIterator<Item = &Arc<Certificate>>,
) -> io::Result<Vec<Refusal>> {
    let folder = Folder::create(Some(&state.join("t")))?;
    let config = format!(
        "global\n nbthread 1\n maxconn 8\n stats socket unix@{RUNTIME_SOCKET} mode 600 level admin\n\
         frontend trial\n timeout client 1s\n bind unix@tls.sock mode 600 ssl crt-list {LIST} strict-sni\n"
    );
    folder.write(&[
        File { path: CONFIG.to_owned(), content: config },
        File { path: LIST.to_owned(), content: String::new() },
    ])?;
    let mut master = Master::spawn(binary, folder.path(), Stdio::null())?;
    let outcome = match master.worker(None).await {
        Ok((client, _)) => try_each(client, suspects).await.map_err(io::Error::other),
        Err(error) => Err(io::Error::other(error)),
    };
    master.kill().await;
    outcome
}

async fn try_each(
    mut client: Client,
    suspects: impl IntoIterator<Item = &Arc<Certificate>>,
) -> Result<Vec<Refusal>, RuntimeError> {
    let listing =
        Listing { certificate: CertificateId::Default, filters: "trial.invalid".to_owned() };
    let id = &listing.certificate;
    let mut refusals = Vec::new();
    for certificate in suspects {
        // OpenSSL judges key sizes and signatures only once a listener uses the certificate.
        let trial = async {
            client.store_certificate(id, certificate, true).await?;
            let listed = client.run(&[Command::add_listing(&listing)]).await;
            if listed.is_ok() {
                client.delete_listing(&listing).await?;
            }
            client.run(&[Command::delete_certificate(id)]).await.and(listed)
        };
        match trial.await {
            Ok(_) => {}
            Err(RuntimeError::Refused { reply, .. }) => {
                refusals.push((certificate.clone(), cause(&reply)))
            }
            Err(error) => return Err(error),
        }
    }
    Ok(refusals)
}

fn cause(reply: &str) -> String {
    let line = reply.lines().find(|line| !line.starts_with("Inserting")).unwrap_or_default();
    let file = format!(" '{}'", certificates::file(&CertificateId::Default));
    line.replace(&file, "").trim_end_matches('.').to_owned()
}
