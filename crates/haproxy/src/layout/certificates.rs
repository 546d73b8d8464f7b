//! Each certificate is stored once, and each host that uses it has a line in the list.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

use hawser_model::{Certificate, CertificateId, Host, HostName, Model, Shared, Trust};

pub const FOLDER: &str = "certs";
pub const LIST: &str = "certs.list";

/// Keeps a line within HAProxy's limits. A host past it may get the wildcard's certificate, which
/// is valid for it.
const MAX_EXCLUSION_BYTES: usize = 8 << 10;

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

/// PEM in one of HAProxy's stores, under the name of the file that it would be loaded from.
#[derive(Clone)]
pub struct Stored {
    /// As runtime commands call the store.
    pub kind: &'static str,
    pub file: String,
    pub pem: String,
}

impl Stored {
    pub fn certificate(file: String, certificate: &Certificate) -> Self {
        Self {
            kind: "cert",
            file,
            pem: [certificate.chain_pem(), certificate.private_key_pem()].concat(),
        }
    }

    pub fn identity_file(identity: &Shared<Certificate>) -> String {
        format!("{FOLDER}/{}.pem", identity.digest())
    }

    pub fn trust(trust: &Shared<Trust>) -> Vec<Self> {
        let parts =
            [("ca-file", Some(trust.authorities_pem())), ("crl-file", trust.revocations_pem())];
        let stored = |(kind, pem): (&'static str, Option<&str>)| {
            Some(Self {
                kind,
                file: format!("{FOLDER}/{}.{kind}", trust.digest()),
                pem: pem?.to_owned(),
            })
        };
        parts.into_iter().filter_map(stored).collect()
    }

    pub fn trust_options(trust: &Shared<Trust>) -> String {
        let kinds = ["ca-file"].into_iter().chain(trust.revocations_pem().map(|_| "crl-file"));
        Vec::from_iter(kinds.map(|kind| format!("{kind} {FOLDER}/{}.{kind}", trust.digest())))
            .join(" ")
    }
}

/// A line of the certificate list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    pub certificate: CertificateId,
    pub options: String,
    pub filters: String,
}

impl Listing {
    pub fn default_certificate(model: &Model) -> Self {
        let filters = if model.settings.tls.reject_unknown_names { "default.invalid" } else { "*" };
        Self {
            certificate: CertificateId::Default,
            options: String::new(),
            filters: filters.to_owned(),
        }
    }

    pub fn of(model: &Model, name: &HostName) -> Option<Self> {
        let host = model.hosts.get(name).filter(|_| !name.is_catch_all())?;
        let (own, options) = (named(host), options(host));
        if own.is_none() && options.is_empty() && !model.settings.tls.reject_unknown_names {
            return None;
        }
        let of_wildcard = || named(model.hosts.get(&name.wildcard()?)?);
        let id = host.certificate.as_ref().or_else(of_wildcard).unwrap_or(&CertificateId::Default);

        // HAProxy would prefer a wildcard's ECDSA certificate, with its options, to a host's own
        // RSA one. A host that checks clients must never get another's authorities, so it goes first.
        let differs = |other: &Host| {
            other.certificate.as_ref().is_some_and(|own| own != id)
                || !self::options(other).is_empty()
        };
        let mut excluded: Vec<_> =
            model.hosts_under(name).filter(|(_, other)| differs(other)).collect();
        excluded.sort_by_key(|(_, other)| other.client_trust.is_none());
        let mut filters = name.to_string();
        for (covered, other) in excluded {
            if filters.len() > MAX_EXCLUSION_BYTES {
                // Then no client passes this host's check, which is safer than the wrong ones.
                let options = if other.client_trust.is_some() { String::new() } else { options };
                return Some(Self { certificate: id.clone(), options, filters });
            }
            filters += &format!(" !{covered}");
        }
        Some(Self { certificate: id.clone(), options, filters })
    }
}

fn named(host: &Host) -> Option<&CertificateId> {
    host.certificate.as_ref().filter(|id| **id != CertificateId::Default)
}

fn options(host: &Host) -> String {
    let trust =
        host.client_trust.as_ref().map(|trust| Stored::trust_options(trust) + " verify optional");
    let ciphers = host.ciphers.as_ref().map(|ciphers| format!("ciphers {ciphers}"));
    Vec::from_iter(trust.into_iter().chain(ciphers)).join(" ")
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.options.as_str() {
            "" => write!(f, "{} {}", file(&self.certificate), self.filters),
            options => write!(f, "{} [{options}] {}", file(&self.certificate), self.filters),
        }
    }
}
