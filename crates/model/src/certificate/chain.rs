//! A certificate chain with its private key.

use std::fmt;

use x509_parser::prelude::{FromDer, GeneralName, X509Certificate};

use super::error::InvalidCertificate;
use super::key::PrivateKey;
use super::pem;
use crate::{Digest, HostName, QualifiedName};

const MAX_CHAIN_BYTES: usize = 64 << 10;
const MAX_KEY_BYTES: usize = 16 << 10;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CertificateId {
    /// For handshakes that name no host with a certificate of its own.
    Default,
    Named(QualifiedName),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Certificate {
    chain: Box<str>,
    key: Box<str>,
    names: Box<[HostName]>,
    expires: i64,
    chain_digest: Digest,
}

impl Certificate {
    /// Neither trust nor dates are checked: cert-manager's temporary certificates have neither.
    pub fn from_pem(chain: &[u8], key: &[u8]) -> Result<Self, InvalidCertificate> {
        if chain.len() > MAX_CHAIN_BYTES || key.len() > MAX_KEY_BYTES {
            return Err(InvalidCertificate::TooLarge);
        }
        let ders = pem::blocks(&String::from_utf8_lossy(chain))
            .filter(|block| block.label == "CERTIFICATE")
            .map(|block| block.der().ok_or(InvalidCertificate::DamagedCertificate))
            .collect::<Result<Vec<_>, _>>()?;
        let mut pool = Vec::new();
        for der in &ders {
            let (_, parsed) = X509Certificate::from_der(der)
                .map_err(|_| InvalidCertificate::DamagedCertificate)?;
            pool.push((der, parsed));
        }
        if pool.is_empty() {
            return Err(InvalidCertificate::NoCertificate);
        }
        let key = PrivateKey::from_pem(&String::from_utf8_lossy(key))?;
        // A CA certificate may share the leaf's key, so one that is no CA is preferred.
        let (leaf_position, (_, leaf)) = (pool.iter().enumerate())
            .filter(|(_, (_, certificate))| key.may_belong_to(certificate))
            .min_by_key(|(_, (_, certificate))| certificate.is_ca())
            .ok_or(InvalidCertificate::KeyMismatch)?;
        let names = host_names(leaf);
        let expires = leaf.validity().not_after.timestamp();

        // The leaf comes first, and then each issuer. Certificates that link to nothing follow in
        // the order given.
        let mut chain = String::new();
        let mut next = leaf_position;
        while next < pool.len() {
            let (der, certificate) = pool.remove(next);
            chain += &pem::encode("CERTIFICATE", der);
            pool.retain(|(other, _)| *other != der);
            let issued_it =
                |(_, other): &(_, X509Certificate)| other.subject() == certificate.issuer();
            next = pool.iter().position(issued_it).unwrap_or(0);
        }
        let chain_digest = Digest::of(&chain);
        Ok(Self { chain: chain.into(), key: key.to_pem().into(), names, expires, chain_digest })
    }

    pub fn covers(&self, host: &HostName) -> bool {
        self.names.iter().any(|name| name.covers(host))
    }

    pub fn names(&self) -> &[HostName] {
        &self.names
    }

    /// When the leaf expires, in seconds since 1970.
    pub fn expires(&self) -> i64 {
        self.expires
    }

    /// The chain with the leaf first. Like the key, it ends in a newline and has no blank line,
    /// which would end a runtime command's payload.
    pub fn chain_pem(&self) -> &str {
        &self.chain
    }

    /// The chain with the leaf first, and then its issuer if the chain has that.
    pub fn chain_der(&self) -> Vec<Vec<u8>> {
        pem::blocks(&self.chain).filter_map(|block| block.der()).collect()
    }

    /// Names the chain, whichever Secrets hold it.
    pub fn chain_digest(&self) -> Digest {
        self.chain_digest
    }

    pub fn private_key_pem(&self) -> &str {
        &self.key
    }
}

/// Leaves the key out, so that no log line can hold it.
impl fmt::Debug for Certificate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Certificate").field("names", &self.names).finish_non_exhaustive()
    }
}

/// The common name counts only when there are no alternative names.
fn host_names(leaf: &X509Certificate) -> Box<[HostName]> {
    let alternatives = leaf.subject_alternative_name().ok().flatten();
    let mut names: Vec<&str> = (alternatives.iter())
        .flat_map(|extension| &extension.value.general_names)
        .filter_map(|name| match name {
            GeneralName::DNSName(name) => Some(*name),
            _ => None,
        })
        .collect();
    if names.is_empty() {
        names.extend(leaf.subject().iter_common_name().filter_map(|name| name.as_str().ok()));
    }
    names.iter().filter_map(|name| name.to_ascii_lowercase().parse().ok()).collect()
}
