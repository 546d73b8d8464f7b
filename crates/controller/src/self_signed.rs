//! Certificates that Hawser makes for itself.

use anyhow::{Context, Result};
use hawser_model::Certificate;
use rcgen::{CertificateParams, DnType, KeyPair};

/// The certificate for hosts that have none. It has the same DNS name as ingress-nginx's.
pub fn default_certificate() -> Result<Certificate> {
    let params = CertificateParams::new(["ingress.local".to_owned()])?;
    sign(params, "Hawser default certificate").context("cannot make the default certificate")
}

pub(crate) fn sign(mut params: CertificateParams, common_name: &str) -> Result<Certificate> {
    let key = KeyPair::generate()?;
    params.distinguished_name.push(DnType::CommonName, common_name);
    Ok(Certificate::from_pem(
        params.self_signed(&key)?.pem().as_bytes(),
        key.serialize_pem().as_bytes(),
    )?)
}
