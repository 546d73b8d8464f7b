//! Private keys are only read far enough to find their certificate. HAProxy has the last word.

use pkcs8::der::Decode;
use ring::signature::{Ed25519KeyPair, KeyPair};
use x509_parser::prelude::X509Certificate;

use super::error::InvalidCertificate;
use super::pem;

const PKCS1: &str = "RSA PRIVATE KEY";
const SEC1: &str = "EC PRIVATE KEY";
const PKCS8: &str = "PRIVATE KEY";

pub struct PrivateKey {
    label: &'static str,
    der: Vec<u8>,
    public: Option<Public>,
}

enum Public {
    RsaModulus(Vec<u8>),
    EcPoint(Vec<u8>),
    Ed25519(Vec<u8>),
}

impl PrivateKey {
    pub fn from_pem(text: &str) -> Result<Self, InvalidCertificate> {
        let block = pem::blocks(text)
            .find(|block| block.label.ends_with(PKCS8))
            .ok_or(InvalidCertificate::NoKey)?;
        if block.label.starts_with("ENCRYPTED") || block.body.contains(",ENCRYPTED") {
            return Err(InvalidCertificate::EncryptedKey);
        }
        let der = block.der().ok_or(InvalidCertificate::DamagedKey)?;
        // The content decides, since some tools put the wrong label on it.
        let (label, public) = if let Ok(info) = pkcs8::PrivateKeyInfo::from_der(&der) {
            (PKCS8, bare_key(info.private_key).map_or_else(|| ed25519(&der), |(_, public)| public))
        } else {
            bare_key(&der).ok_or(InvalidCertificate::DamagedKey)?
        };
        Ok(Self { label, der, public })
    }

    /// Whether the key's public half is the certificate's. A key that does not carry its public
    /// half gets the benefit of the doubt.
    pub fn may_belong_to(&self, certificate: &X509Certificate) -> bool {
        let theirs: &[u8] = &certificate.public_key().subject_public_key.data;
        match &self.public {
            Some(Public::RsaModulus(modulus)) => pkcs1::RsaPublicKey::from_der(theirs)
                .is_ok_and(|key| key.modulus.as_bytes() == modulus),
            // Either side may be compressed, which leaves the x coordinate after another tag.
            Some(Public::EcPoint(point)) => point.iter().zip(theirs).skip(1).all(|(a, b)| a == b),
            Some(Public::Ed25519(bytes)) => bytes == theirs,
            None => true,
        }
    }

    pub fn to_pem(&self) -> String {
        pem::encode(self.label, &self.der)
    }
}

fn bare_key(der: &[u8]) -> Option<(&'static str, Option<Public>)> {
    if let Ok(key) = pkcs1::RsaPrivateKey::from_der(der) {
        return Some((PKCS1, Some(Public::RsaModulus(key.modulus.as_bytes().to_vec()))));
    }
    let key = sec1::EcPrivateKey::from_der(der).ok()?;
    Some((SEC1, key.public_key.map(|point| Public::EcPoint(point.to_vec()))))
}

fn ed25519(pkcs8: &[u8]) -> Option<Public> {
    let pair = Ed25519KeyPair::from_pkcs8_maybe_unchecked(pkcs8).ok()?;
    Some(Public::Ed25519(pair.public_key().as_ref().to_vec()))
}
