//! The default certificate and the default backend, which the command line names.

use std::sync::Arc;

use hawser_model::Certificate;

use super::reader::Reader;
use crate::engine::Waiting;
use crate::report::{Field, Flag, Reason, Subject};

pub const CERTIFICATE_REMEDY: &str =
    "put a PEM certificate for the host in its tls.crt and the matching key in tls.key";

pub fn default_certificate(reader: &mut Reader) -> Result<Arc<Certificate>, Waiting> {
    if let Some(key) = &reader.options.default_certificate {
        match &reader.secret(key)?.certificate {
            Ok(certificate) => return Ok(certificate.clone()),
            Err(cause) => reader.problems.push(Subject::CommandLine.problem(
                Reason::UnusableCertificate,
                Field::Flag(Flag::DefaultCertificate),
                format!("Secret {key} {cause}, so a self-signed certificate is served; {CERTIFICATE_REMEDY}"),
            )),
        }
    }
    Ok(reader.options.self_signed.clone())
}

pub fn check_default_backend(reader: &mut Reader) {
    if let Some(id) = reader.options.default_backend_id() {
        reader.check_backend(&Subject::CommandLine, &id, || Field::Flag(Flag::DefaultBackend));
    }
}
