//! Certificates, keys and authorities, rebuilt from whatever PEM a person pasted.

mod ca_bundle;
mod chain;
mod error;
mod key;
mod pem;
mod staple;
#[cfg(test)]
mod tests;

pub use ca_bundle::{CaBundle, InvalidCaBundle};
pub use chain::{Certificate, CertificateId};
pub use error::InvalidCertificate;
pub use staple::Staple;
