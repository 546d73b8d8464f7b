//! Certificates that tests tell apart by their common name.

use std::process::Command;
use std::sync::Arc;

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType, IsCa, KeyPair,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use x509_parser::prelude::{FromDer, X509Certificate};

pub const DEFAULT: &str = "Hawser default certificate";

#[derive(Clone, Debug)]
pub struct Pair {
    pub chain: String,
    pub key: String,
}

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

fn params(common_name: &str, hosts: &[&str]) -> CertificateParams {
    let (uris, hosts): (Vec<_>, Vec<_>) =
        hosts.iter().map(ToString::to_string).partition(|name| name.contains("://"));
    let mut params = CertificateParams::new(hosts).unwrap();
    let uris = uris.into_iter().map(|uri| rcgen::SanType::URI(uri.try_into().unwrap()));
    params.subject_alt_names.extend(uris);
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, common_name);
    params
}

impl Pair {
    pub fn der(&self) -> (Vec<CertificateDer<'static>>, PrivateKeyDer<'static>) {
        let chain = CertificateDer::pem_slice_iter(self.chain.as_bytes()).map(Result::unwrap);
        (chain.collect(), PrivateKeyDer::from_pem_slice(self.key.as_bytes()).unwrap())
    }

    /// Self-signed, with an ECDSA key in PKCS#8.
    pub fn new(common_name: &str, hosts: &[&str]) -> Self {
        let key = KeyPair::generate().unwrap();
        Self {
            chain: params(common_name, hosts).self_signed(&key).unwrap().pem(),
            key: key.serialize_pem(),
        }
    }

    /// Self-signed, with the key that this `openssl` command prints.
    pub fn with_key(common_name: &str, host: &str, command: &str) -> Self {
        let key = openssl(&command.split(' ').collect::<Vec<_>>());
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, &key).unwrap();
        let (subject, names) = (format!("/CN={common_name}"), format!("subjectAltName=DNS:{host}"));
        let chain = openssl(&[
            "req",
            "-x509",
            "-key",
            file.path().to_str().unwrap(),
            "-subj",
            &subject,
            "-addext",
            &names,
        ]);
        Self { chain, key }
    }
}

impl Authority {
    pub fn new(common_name: &str) -> Self {
        let mut params = params(common_name, &[]);
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    pub fn pem(&self) -> String {
        self.0.pem()
    }

    /// Serves this name, and takes clients that have no certificate or one from here.
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, which no test needs")]
    pub fn acceptor(&self, host: &str) -> tokio_rustls::TlsAcceptor {
        let mut roots = rustls::RootCertStore::empty();
        roots.add(self.0.der().clone()).unwrap();
        let clients =
            rustls::server::WebPkiClientVerifier::builder(roots.into()).allow_unauthenticated();
        let (chain, key) = self.issue(host, &[host]).der();
        let config =
            rustls::ServerConfig::builder().with_client_cert_verifier(clients.build().unwrap());
        let mut config = config.with_single_cert(chain, key).unwrap();
        config.alpn_protocols = vec!["h2".into(), "http/1.1".into()];
        Arc::new(config).into()
    }

    /// A list that revokes this one certificate.
    pub fn revoke(&self, pair: &Pair) -> String {
        let der = pair.der().0.remove(0);
        let serial_number = X509Certificate::from_der(&der).unwrap().1.raw_serial().to_vec().into();
        let long_ago = rcgen::date_time_ymd(2020, 1, 1);
        let revoked = rcgen::RevokedCertParams {
            serial_number,
            revocation_time: long_ago,
            reason_code: None,
            invalidity_date: None,
        };
        let list = rcgen::CertificateRevocationListParams {
            this_update: long_ago,
            next_update: rcgen::date_time_ymd(2100, 1, 1),
            crl_number: 1.into(),
            issuing_distribution_point: None,
            revoked_certs: vec![revoked],
            key_identifier_method: rcgen::KeyIdMethod::Sha256,
        };
        list.signed_by(&self.0).unwrap().pem().unwrap()
    }

    pub fn issue(&self, common_name: &str, hosts: &[&str]) -> Pair {
        self.sign(params(common_name, hosts))
    }

    pub fn issue_expired(&self, common_name: &str) -> Pair {
        let mut params = params(common_name, &[]);
        params.not_after = rcgen::date_time_ymd(2020, 1, 1);
        self.sign(params)
    }

    pub fn issue_expired_for(&self, host: &str) -> Pair {
        let mut params = params(host, &[host]);
        params.not_after = rcgen::date_time_ymd(2020, 1, 1);
        self.sign(params)
    }

    fn sign(&self, params: CertificateParams) -> Pair {
        let key = KeyPair::generate().unwrap();
        Pair { chain: params.signed_by(&key, &self.0).unwrap().pem(), key: key.serialize_pem() }
    }
}

/// Presents this certificate, and asks for none.
#[expect(deprecated, reason = "ring lacks post-quantum key exchange, which no test needs")]
pub fn acceptor_of(pair: &Pair) -> tokio_rustls::TlsAcceptor {
    let (chain, key) = pair.der();
    let config = rustls::ServerConfig::builder().with_no_client_auth();
    Arc::new(config.with_single_cert(chain, key).unwrap()).into()
}

pub fn common_name(der: &[u8]) -> String {
    let (_, certificate) = X509Certificate::from_der(der).unwrap();
    certificate.subject().iter_common_name().map(|name| name.as_str().unwrap()).collect()
}

fn openssl(arguments: &[&str]) -> String {
    let output = Command::new("openssl").args(arguments).output().unwrap();
    assert!(
        output.status.success(),
        "openssl {arguments:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}
