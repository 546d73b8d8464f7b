//! Which certificate a host gets.

use std::sync::Arc;

use hawser_model::{Certificate, HostName, QualifiedName};

use crate::engine::Waiting;
use crate::ingress::object::{Ingress, TlsEntry};
use crate::ingress::store::View;
use crate::report::{Field, Reason};
use crate::resources::{CERTIFICATE_REMEDY, Reader};

pub enum Choice {
    Own(QualifiedName, Arc<Certificate>),
    Default,
}

/// The oldest Ingress with `spec.tls` decides, and the host's own namespace goes first.
pub fn choose(
    reader: &mut Reader,
    view: View,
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
    let is_guest = Some(&decider.key.namespace) != owner && !view.config.cross_namespace_hosts;
    if is_guest && view.ingresses.is_beneath_tls(host) {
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
                "Secret {key} {cause}, so host {host} gets the default certificate; {CERTIFICATE_REMEDY}"
            );
            failures.push(decider.subject.problem(Reason::UnusableCertificate, field(at), message));
        }
    }
    reader.problems.append(&mut failures);
    Ok(Some(Choice::Default))
}

/// The entry of `spec.tls` that lists the host, with its position.
fn listing<'a>(ingress: &'a Ingress, host: &HostName) -> Option<(usize, &'a TlsEntry)> {
    ingress.tls.iter().enumerate().find(|(_, entry)| entry.hosts.contains(host))
}

fn field(entry: usize) -> Field {
    Field::spec(format_args!("tls[{entry}].secretName"))
}
