//! Each certificate is stored once, and each host that uses it has a line in the list.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

use hawser_model::{Certificate, CertificateId, HostName, Model};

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

pub fn pem(certificate: &Certificate) -> String {
    [certificate.chain_pem(), certificate.private_key_pem()].concat()
}

/// A line of the certificate list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    pub certificate: CertificateId,
    pub filters: String,
}

impl Listing {
    pub fn default_certificate() -> Self {
        Self { certificate: CertificateId::Default, filters: "*".to_owned() }
    }

    pub fn of(model: &Model, name: &HostName) -> Option<Self> {
        let id @ CertificateId::Named(_) = model.hosts.get(name)?.certificate.as_ref()? else {
            return None;
        };
        // HAProxy would prefer a wildcard's ECDSA certificate to a host's own RSA one.
        let mut filters = name.to_string();
        for (covered, host) in model.hosts_under(name) {
            if filters.len() > MAX_EXCLUSION_BYTES {
                break;
            }
            if host.certificate.as_ref().is_some_and(|own| own != id) {
                filters += &format!(" !{covered}");
            }
        }
        Some(Self { certificate: id.clone(), filters })
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", file(&self.certificate), self.filters)
    }
}
