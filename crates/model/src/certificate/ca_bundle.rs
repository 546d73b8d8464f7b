use std::collections::BTreeSet;

use x509_parser::prelude::{CertificateRevocationList, FromDer, X509Certificate};

use super::pem;

const MAX_BYTES: usize = 512 << 10;

/// The authorities that a peer's certificate must lead to, and what they have revoked.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CaBundle {
    authorities: Box<str>,
    revocations: Option<Box<str>>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidCaBundle {
    #[error("the authorities or the revocation list are over the limit of 512 KiB")]
    TooLarge,
    #[error("the authorities hold no PEM block labelled CERTIFICATE, or a damaged one")]
    Authorities,
    #[error("the revocation list holds no PEM block labelled X509 CRL, or a damaged one")]
    Revocations,
}

impl CaBundle {
    pub fn from_pem(
        authorities: &[u8],
        revocations: Option<&[u8]>,
    ) -> Result<Self, InvalidCaBundle> {
        if authorities.len().max(revocations.map_or(0, <[u8]>::len)) > MAX_BYTES {
            return Err(InvalidCaBundle::TooLarge);
        }
        let list = |pem| {
            rebuild(pem, "X509 CRL", |der| CertificateRevocationList::from_der(der).is_ok())
                .ok_or(InvalidCaBundle::Revocations)
        };
        Ok(Self {
            authorities: rebuild(authorities, "CERTIFICATE", |der| {
                X509Certificate::from_der(der).is_ok()
            })
            .ok_or(InvalidCaBundle::Authorities)?,
            revocations: revocations.map(list).transpose()?,
        })
    }

    /// The authorities of all these bundles, without their revocations.
    pub fn join<'a>(bundles: impl Iterator<Item = &'a Self>) -> Result<Self, InvalidCaBundle> {
        Self::from_pem(String::from_iter(bundles.map(Self::authorities_pem)).as_bytes(), None)
    }

    /// The text ends in a newline and has no blank line, which would end a runtime command's
    /// payload.
    pub fn authorities_pem(&self) -> &str {
        &self.authorities
    }

    pub fn revocations_pem(&self) -> Option<&str> {
        self.revocations.as_deref()
    }
}

/// Encodes the blocks with this label afresh, sorted and without duplicates. Returns `None` if
/// there is no such block, or if one is damaged.
fn rebuild(text: &[u8], label: &str, is_sound: impl Fn(&[u8]) -> bool) -> Option<Box<str>> {
    let text = String::from_utf8_lossy(text);
    let ders = pem::blocks(&text).filter(|block| block.label == label);
    let ders: BTreeSet<_> =
        ders.map(|block| block.der().filter(|der| is_sound(der))).collect::<Option<_>>()?;
    let rebuilt: String = ders.iter().map(|der| pem::encode(label, der)).collect();
    (!rebuilt.is_empty()).then(|| rebuilt.into())
}
