//! Which certificate a host gets.

use std::sync::Arc;

use hawser_model::{Certificate, HostName, QualifiedName};

use crate::cluster::{Reader, Waiting};
use crate::objects::{Ingress, TlsEntry};
use crate::{Reason, Subject};

const REMEDY: &str =
    "put a PEM certificate for the host in its tls.crt and the matching key in tls.key";

pub enum Choice {
    Own(QualifiedName, Arc<Certificate>),
    Default,
}

/// The oldest Ingress with `spec.tls` decides, and the host's own namespace goes first.
pub fn choose(
    reader: &mut Reader,
    host: &HostName,
    members: &[&Ingress],
) -> Result<Option<Choice>, Waiting> {
    let owner = members.first().map(|oldest| &oldest.key.namespace);
    let with_tls = || members.iter().filter(|ingress| !ingress.tls.is_empty());
    let decider = with_tls().min_by_key(|ingress| Some(&ingress.key.namespace) != owner);
    let Some(decider) = decider.filter(|_| !host.is_catch_all()) else {
        return Ok(None);
    };
    // A guest may fill a gap, and must not displace the certificate of a wildcard above the host.
    let is_guest = Some(&decider.key.namespace) != owner && !reader.globals().guests_count;
    if is_guest && is_beneath_tls(reader, host) {
        return Ok(None);
    }
    let listed = listing(decider, host);
    let chosen = listed.and_then(|(_, entry)| entry.secret.as_ref());
    for other in with_tls().filter(|other| other.key != decider.key) {
        if let Some((at, TlsEntry { secret: Some(secret), .. })) = listing(other, host)
            && other.key.namespace == decider.key.namespace
            && Some(secret) != chosen
        {
            let message = format!(
                "it is not used for host {host}, whose certificate the older Ingress {} decides; name \
                 the same Secret in both",
                decider.key
            );
            reader.problems.push(other.subject.problem(Reason::Conflict, field(at), message));
        }
    }

    let candidates =
        listed.map_or_else(|| decider.tls.iter().enumerate().collect(), |entry| vec![entry]);
    let mut failures = Vec::new();
    for (at, entry) in candidates {
        let Some(key) = &entry.secret else { continue };
        let secret = reader.secret(key)?;
        let cause = match &secret.certificate {
            Ok(certificate) if secret.is_assumed || certificate.covers(host) => {
                return Ok(Some(Choice::Own(key.clone(), certificate.clone())));
            }
            Ok(_) => "holds a certificate for other names",
            Err(cause) => cause,
        };
        // An entry that lists only other hosts never promised this one anything.
        if entry.hosts.is_empty() || entry.hosts.iter().any(|listed| listed.covers(host)) {
            let message = format!(
                "Secret {key} {cause}, so host {host} gets the default certificate; {REMEDY}"
            );
            failures.push(decider.subject.problem(Reason::UnusableCertificate, field(at), message));
        }
    }
    reader.problems.append(&mut failures);
    Ok(Some(Choice::Default))
}

pub fn is_beneath_tls(reader: &Reader, host: &HostName) -> bool {
    let has_tls = |wildcard| reader.members(&wildcard).iter().any(|it| !it.tls.is_empty());
    host.wildcard().is_some_and(has_tls)
}

pub fn default(reader: &mut Reader) -> Result<Arc<Certificate>, Waiting> {
    if let Some(key) = &reader.options.default_certificate {
        match &reader.secret(key)?.certificate {
            Ok(certificate) => return Ok(certificate.clone()),
            Err(cause) => reader.problems.push(Subject::CommandLine.problem(
                Reason::UnusableCertificate,
                "--default-ssl-certificate",
                format!("Secret {key} {cause}, so a self-signed certificate is served; {REMEDY}"),
            )),
        }
    }
    Ok(reader.options.self_signed.clone())
}

fn listing<'a>(ingress: &'a Ingress, host: &HostName) -> Option<(usize, &'a TlsEntry)> {
    ingress.tls.iter().enumerate().find(|(_, entry)| entry.hosts.contains(host))
}

fn field(entry: usize) -> String {
    format!("spec.tls[{entry}].secretName")
}
