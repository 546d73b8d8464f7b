//! Each certificate is stored once, and each host that uses it has a line in the list.

use std::collections::BTreeSet;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

use hawser_model::{
    CaBundle, Certificate, CertificateId, Digest, Host, HostId, HostTable, Model, Shared,
};

pub const FOLDER: &str = "certs";
pub const LIST: &str = "certs.list";
/// The largest payload of a runtime command, which must hold the largest bundle of authorities.
pub const MAX_PAYLOAD_BYTES: usize = 1 << 20;

/// Keeps a line within HAProxy's limits. A host past it may get the wildcard's certificate, which
/// is valid for it.
pub const MAX_FILTER_BYTES: usize = 8 << 10;

pub fn file(id: &CertificateId) -> String {
    let CertificateId::Named(key) = id else {
        return format!("{FOLDER}/default.pem");
    };
    let mut stem = format!("{}_{}", key.namespace, key.name);
    // A file name has 255 bytes. The namespace survives, so only its own Secrets could collide.
    if stem.len() > 200 {
        let mut hasher = DefaultHasher::new();
        stem.hash(&mut hasher);
        stem.truncate(200);
        stem += &format!("_{:016x}", hasher.finish());
    }
    format!("{FOLDER}/{stem}.pem")
}

/// Where HAProxy looks for the OCSP response of the certificate in `file`.
pub fn staple_file(file: &str) -> String {
    format!("{file}.ocsp")
}

/// The files of the certificates that the list serves only through copies.
pub fn unlisted_files(model: &Model) -> Vec<String> {
    let lines = model.hosts.keys().filter_map(|id| CrtListLine::of(model, id));
    let listed =
        BTreeSet::from_iter(lines.filter(|line| line.copy.is_none()).map(|line| line.certificate));
    let ids = model.certificates.keys();
    ids.filter(|id| **id != CertificateId::Default && !listed.contains(id)).map(file).collect()
}

/// PEM in one of HAProxy's stores, under the name of the file that it would be loaded from.
#[derive(Clone, PartialEq, Eq)]
pub struct StoredPem {
    /// The store, as runtime commands call it: `cert`, `ca-file` or `crl-file`.
    pub kind: &'static str,
    pub file: String,
    pub pem: String,
}

/// Leaves the content out, since it may hold a private key.
impl fmt::Debug for StoredPem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)
    }
}

impl StoredPem {
    pub fn certificate(file: String, certificate: &Certificate) -> Self {
        Self {
            kind: "cert",
            file,
            pem: [certificate.chain_pem(), certificate.private_key_pem()].concat(),
        }
    }

    /// The file of a certificate that is an asset, and so is named by its content.
    pub fn digest_file(certificate: &Shared<Certificate>) -> String {
        format!("{FOLDER}/{}.pem", certificate.digest())
    }

    pub fn ca(ca: &Shared<CaBundle>) -> Vec<Self> {
        let parts = [("ca-file", Some(ca.authorities_pem())), ("crl-file", ca.revocations_pem())];
        let stored = |(kind, pem): (&'static str, Option<&str>)| {
            Some(Self {
                kind,
                file: format!("{FOLDER}/{}.{kind}", ca.digest()),
                pem: pem?.to_owned(),
            })
        };
        parts.into_iter().filter_map(stored).collect()
    }

    pub fn ca_options(ca: &Shared<CaBundle>) -> String {
        let kinds = ["ca-file"].into_iter().chain(ca.revocations_pem().map(|_| "crl-file"));
        Vec::from_iter(kinds.map(|kind| format!("{kind} {FOLDER}/{}.{kind}", ca.digest())))
            .join(" ")
    }
}

/// A line of any certificate list, as HAProxy has it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ListedLine {
    pub file: String,
    pub options: String,
    pub filters: String,
}

/// A line of the certificate list that Ingresses share.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CrtListLine {
    pub certificate: CertificateId,
    /// A host that checks clients has a copy of its certificate, whose name holds the digest of the
    /// clients' authorities. That name is how a request learns which authorities its handshake used.
    pub copy: Option<StoredPem>,
    pub options: String,
    /// The names that the line serves, and those after `!` that it does not.
    pub filters: String,
}

impl CrtListLine {
    pub fn default_certificate(model: &Model) -> Self {
        // With `strict-sni`, a line for a name that nobody sends keeps the certificate loaded and
        // unused.
        let filters = if model.settings.tls.reject_unknown_names { "default.invalid" } else { "*" };
        Self {
            certificate: CertificateId::Default,
            copy: None,
            options: String::new(),
            filters: filters.to_owned(),
        }
    }

    /// Returns `None` for a host that the default line or its wildcard's line serves well.
    pub fn of(model: &Model, host_id: &HostId) -> Option<Self> {
        let host = model
            .hosts
            .get(host_id)
            .filter(|_| host_id.table == HostTable::Ingress && !host_id.name.is_catch_all())?;
        let (own, options) = (named(host), options(host));
        if own.is_none() && options.is_empty() && !model.settings.tls.reject_unknown_names {
            return None;
        }
        // A Gateway's wildcard lends its certificate to no Ingress, nor the other way round.
        let is_same_api = |other: &Host| other.listener.is_some() == host.listener.is_some();
        let of_wildcard =
            || named(model.hosts.get(&host_id.wildcard()?).filter(|it| is_same_api(it))?);
        let id = host.certificate.as_ref().or_else(of_wildcard).unwrap_or(&CertificateId::Default);

        // HAProxy would prefer a wildcard's ECDSA certificate, with its options, to a host's own
        // RSA one. A host that checks clients must never get another's authorities, so it goes first.
        let differs = |other: &Host| {
            other.certificate.as_ref().is_some_and(|own| own != id)
                || !self::options(other).is_empty()
                || !is_same_api(other)
        };
        let mut excluded: Vec<_> =
            model.hosts_under(host_id).filter(|(_, other)| differs(other)).collect();
        excluded.sort_by_key(|(_, other)| other.client_ca.is_none());
        let mut filters = host_id.name.to_string();
        for (covered, other) in excluded {
            if filters.len() > MAX_FILTER_BYTES {
                // Then no client passes this host's check, which is safer than the wrong ones.
                if other.client_ca.is_some() {
                    return Some(Self {
                        certificate: id.clone(),
                        copy: None,
                        options: String::new(),
                        filters,
                    });
                }
                break;
            }
            filters += &format!(" !{}", covered.name);
        }
        let copy =
            host.client_ca.as_ref().zip(model.certificates.get(id)).map(|(ca, certificate)| {
                // No two lines share a copy, so each copy goes with its line.
                let line = Digest::of(&(id, &options, &filters));
                StoredPem::certificate(
                    format!("{FOLDER}/client+{}+{line}.pem", ca.digest()),
                    certificate,
                )
            });
        Some(Self { certificate: id.clone(), copy, options, filters })
    }

    pub fn listed(&self) -> ListedLine {
        let file = self.copy.as_ref().map_or_else(|| file(&self.certificate), |it| it.file.clone());
        ListedLine { file, options: self.options.clone(), filters: self.filters.clone() }
    }
}

fn named(host: &Host) -> Option<&CertificateId> {
    host.certificate.as_ref().filter(|id| **id != CertificateId::Default)
}

fn options(host: &Host) -> String {
    let ca = host.client_ca.as_ref().map(|ca| StoredPem::ca_options(ca) + " verify optional");
    let ciphers = host.ciphers.as_ref().map(|ciphers| format!("ciphers {ciphers}"));
    let versions = host
        .tls_versions
        .map(|(oldest, newest)| format!("ssl-min-ver {oldest} ssl-max-ver {newest}"));
    Vec::from_iter(ca.into_iter().chain(ciphers).chain(versions)).join(" ")
}

impl fmt::Display for ListedLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.options.as_str() {
            "" => write!(f, "{} {}", self.file, self.filters),
            options => write!(f, "{} [{options}] {}", self.file, self.filters),
        }
    }
}
