//! Gives HAProxy the OCSP responses that Hawser has fetched.
//!
//! They are no part of the model, so no certificate and no route ever waits for one. A running worker
//! gets them between other changes, and a new worker loads them with its certificates.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::time::{Duration, Instant};

use hawser_model::{CertificateId, Digest, Model, Staple};
use tracing::warn;

use crate::encoding::certificates::{self, CrtListLine, StoredPem};
use crate::encoding::gateway::sockets;
use crate::encoding::{self, File};
use crate::plan::Running;
use crate::process::Folder;
use crate::runtime::{Client, RuntimeError};

/// Stapling may delay a waiting change by about this much.
const SLICE: Duration = Duration::from_millis(25);

/// The responses, by [`hawser_model::Certificate::chain_digest`].
#[derive(Default)]
pub struct Staples {
    latest: HashMap<Digest, Staple>,
    /// Only these go into a load. A response for a certificate whose issuer HAProxy cannot find
    /// would make the whole load fail.
    accepted: HashMap<Digest, Staple>,
}

/// The response that one worker was last given for each file.
#[derive(Default)]
pub struct Stapled {
    files: HashMap<String, Staple>,
    /// Some file may lack its latest response.
    pub is_behind: bool,
}

impl Stapled {
    /// Storing a certificate drops its response.
    pub fn note_stored(&mut self, files: &[String]) {
        for file in files {
            self.files.remove(file);
        }
        self.is_behind = true;
    }
}

impl Staples {
    /// `None` means that the certificate is no longer used.
    pub fn set(&mut self, chain: Digest, staple: Option<Staple>) {
        if let Some(staple) = staple {
            self.latest.insert(chain, staple);
        } else {
            self.latest.remove(&chain);
            self.accepted.remove(&chain);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.latest.is_empty()
    }

    /// Writes the responses beside the `rendered` files, and returns what the worker will hold.
    pub fn write(&self, folder: &Folder, model: &Model, rendered: &[File]) -> io::Result<Stapled> {
        let mut stapled = Stapled { files: HashMap::new(), is_behind: true };
        // An operator's template need not have the line. Its worker gets the responses once it runs.
        let reads_them = |file: &File| {
            file.path == encoding::CONFIG && file.content.contains("ssl-load-extra-files ocsp")
        };
        if self.accepted.is_empty() || !rendered.iter().any(reads_them) {
            return Ok(stapled);
        }
        let lines = Vec::from_iter(model.hosts.keys().filter_map(|id| CrtListLine::of(model, id)));
        for (file, (_, staple)) in for_served_files(&self.accepted, model, lines.iter()) {
            folder.write_bytes(&certificates::staple_file(&file), &staple.der)?;
            stapled.files.insert(file, staple);
        }
        Ok(stapled)
    }

    /// Sends the worker one slice of the responses that it lacks.
    pub async fn send(
        &mut self,
        client: &mut Client,
        running: &Running,
        stapled: &mut Stapled,
    ) -> Result<(), RuntimeError> {
        let wanted = for_served_files(&self.latest, &running.model, running.crt_list.values());
        stapled.files.retain(|file, staple| wanted.get(file).is_some_and(|(_, it)| it == staple));
        let started = Instant::now();
        for (file, (chain, staple)) in wanted {
            if stapled.files.contains_key(&file) {
                continue;
            }
            match client.staple(&file, &staple).await {
                Ok(()) => drop(self.accepted.insert(chain, staple.clone())),
                Err(refused @ RuntimeError::Refused { .. }) => {
                    warn!("HAProxy refuses a certificate's OCSP response: {refused}");
                }
                Err(error) => return Err(error),
            }
            stapled.files.insert(file, staple);
            if started.elapsed() > SLICE {
                return Ok(());
            }
        }
        stapled.is_behind = false;
        Ok(())
    }
}

/// The usable response for each file that a certificate list names. HAProxy checks a response only
/// while its file is listed, and a bad one that lay in the store would have the file's next line refused.
fn for_served_files<'a>(
    staples: &HashMap<Digest, Staple>,
    model: &Model,
    lines: impl Iterator<Item = &'a CrtListLine>,
) -> BTreeMap<String, (Digest, Staple)> {
    let usable = |chain| Some((chain, staples.get(&chain).filter(|it| it.is_usable())?.clone()));
    let usable_for = |id: &CertificateId| usable(model.certificates.get(id)?.chain_digest());
    let mut files = BTreeMap::new();
    let default = CertificateId::Default;
    files.extend(usable_for(&default).map(|found| (certificates::file(&default), found)));
    for line in lines {
        files.extend(usable_for(&line.certificate).map(|found| (line.listed().file, found)));
    }
    for port in model.listeners.gateways.values() {
        let all = port.certificates.values().flat_map(|tls| &tls.certificates);
        let found = Vec::from_iter(all.filter_map(|certificate| {
            let found = usable(certificate.chain_digest())?;
            Some((StoredPem::digest_file(certificate), found))
        }));
        if !found.is_empty() {
            let listed = BTreeSet::from_iter(sockets::lines(port).into_iter().map(|it| it.file));
            files.extend(found.into_iter().filter(|(file, _)| listed.contains(file)));
        }
    }
    files
}
