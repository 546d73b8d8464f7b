//! Certificates that tests tell apart by their common name.

use std::process::Command;

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType, IsCa, KeyPair,
};
use x509_parser::prelude::{FromDer, X509Certificate};

pub const DEFAULT: &str = "Hawser default certificate";

#[derive(Clone)]
pub struct Pair {
    pub chain: String,
    pub key: String,
}

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

fn params(common_name: &str, hosts: &[&str]) -> CertificateParams {
    let mut params =
        CertificateParams::new(hosts.iter().map(ToString::to_string).collect::<Vec<_>>()).unwrap();
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, common_name);
    params
}

impl Pair {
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

    pub fn issue(&self, common_name: &str, hosts: &[&str]) -> Pair {
        let key = KeyPair::generate().unwrap();
        Pair {
            chain: params(common_name, hosts).signed_by(&key, &self.0).unwrap().pem(),
            key: key.serialize_pem(),
        }
    }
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
