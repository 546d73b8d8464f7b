//! Checks a pod's certificate against a backend's authorities and alternative names.

use std::sync::Arc;

use hawser_model::{AlternativeName, CaBundle, HostName};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_cert_signed_by_trust_anchor;
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, DigitallySignedStruct, Error, OtherError, RootCertStore, SignatureScheme,
};
use x509_parser::prelude::{FromDer, GeneralName, Validity, X509Certificate};

#[derive(Debug)]
pub struct Verifier {
    authorities: Vec<(CertificateDer<'static>, Validity)>,
    names: Vec<AlternativeName>,
    algorithms: WebPkiSupportedAlgorithms,
}

#[derive(Debug, thiserror::Error)]
#[error("its certificate holds none of the policy's subjectAltNames")]
pub struct NoNameMatches;

impl Verifier {
    pub fn new(
        ca: &CaBundle,
        names: Vec<AlternativeName>,
        algorithms: WebPkiSupportedAlgorithms,
    ) -> Self {
        let authorities = CertificateDer::pem_slice_iter(ca.authorities_pem().as_bytes());
        let authorities = authorities.flatten().filter_map(|der| {
            let validity = X509Certificate::from_der(&der).ok()?.1.validity().clone();
            Some((der, validity))
        });
        Self { authorities: authorities.collect(), names, algorithms }
    }

    fn verify_chain(
        &self,
        leaf: &CertificateDer,
        intermediates: &[CertificateDer],
        now: UnixTime,
    ) -> Result<(), Error> {
        // rustls ignores the dates of an authority, while HAProxy heeds them for other backends.
        let seconds = now.as_secs() as i64;
        let current = self.authorities.iter().filter_map(|(der, dates)| {
            let period = dates.not_before.timestamp()..=dates.not_after.timestamp();
            period.contains(&seconds).then_some(der)
        });
        // A self-signed certificate is often marked as an authority, and rustls refuses such a leaf.
        if current.clone().any(|authority| authority == leaf) {
            return Ok(());
        }
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(current.map(|der| CertificateDer::from(der.as_ref())));
        let (leaf, algorithms) = (ParsedCertificate::try_from(leaf)?, self.algorithms.all);
        verify_server_cert_signed_by_trust_anchor(&leaf, &roots, intermediates, now, algorithms)
    }

    fn has_wanted_name(&self, leaf: &CertificateDer) -> bool {
        let Ok((_, leaf)) = X509Certificate::from_der(leaf) else { return false };
        let Ok(Some(extension)) = leaf.subject_alternative_name() else { return false };
        let mut held = extension.value.general_names.iter();
        held.any(|held| self.names.iter().any(|wanted| matches(wanted, held)))
    }
}

/// A wildcard on either side stands for one label.
fn matches(wanted: &AlternativeName, held: &GeneralName) -> bool {
    match (wanted, held) {
        (AlternativeName::Dns(wanted), GeneralName::DNSName(held)) => {
            let held = held.to_ascii_lowercase().parse::<HostName>();
            held.is_ok_and(|held| held.covers(wanted) || wanted.covers(&held))
        }
        (AlternativeName::Uri(wanted), GeneralName::URI(held)) => **wanted == **held,
        _ => false,
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer,
        intermediates: &[CertificateDer],
        _sni: &ServerName,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        self.verify_chain(leaf, intermediates, now)?;
        if !self.has_wanted_name(leaf) {
            return Err(CertificateError::Other(OtherError(Arc::new(NoNameMatches))).into());
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, leaf, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, leaf, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

#[test]
fn a_name_matches_only_its_own_kind_and_a_wildcard_only_one_label() {
    use GeneralName::{DNSName, URI};
    let dns = |name: &str| AlternativeName::Dns(name.parse().unwrap());
    let uri = |name: &str| AlternativeName::Uri(name.into());
    for (wanted, held, expected) in [
        (dns("a.shop.test"), DNSName("A.Shop.test"), true),
        (dns("a.shop.test"), DNSName("*.shop.test"), true),
        (dns("*.shop.test"), DNSName("a.shop.test"), true),
        (dns("*.shop.test"), DNSName("*.shop.test"), true),
        (dns("a.b.shop.test"), DNSName("*.shop.test"), false),
        (dns("*.shop.test"), DNSName("a.b.shop.test"), false),
        (dns("shop.test"), DNSName("*.shop.test"), false),
        (dns("shop"), DNSName("*"), false),
        (dns("a.shop.test"), DNSName("b.shop.test"), false),
        (dns("shop.test"), URI("shop.test"), false),
        (uri("spiffe://test/shop"), URI("spiffe://test/shop"), true),
        (uri("spiffe://test/shop"), URI("spiffe://test/shop/cart"), false),
        (uri("shop.test"), DNSName("shop.test"), false),
    ] {
        assert_eq!(matches(&wanted, &held), expected, "{wanted:?} {held:?}");
    }
}
