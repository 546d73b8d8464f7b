//! How pods are chosen and spoken to.

use hawser_model::{BackendMode, BackendTls, Balance, Certificate, Policy, Protocol, Shared};
use hawser_nginx::catalogue::annotations::*;
use hawser_nginx::catalogue::types::PodProtocol;

use super::builder::Builder;
use crate::engine::Waiting;

impl Builder<'_, '_> {
    pub(super) fn speaks_grpc(&self) -> bool {
        self.pod_protocol().protocol == Protocol::Http2
    }

    /// Returns the mode for all requests, and the mode for those over TLS where that differs.
    pub(super) fn backend_modes(
        &mut self,
        policy: &Policy,
    ) -> Result<(Shared<BackendMode>, Option<Shared<BackendMode>>), Waiting> {
        let PodProtocol { protocol, tls } = self.pod_protocol();
        let balance = match (&policy.affinity, policy.hashing) {
            (Some(_), _) => Balance::Cookie,
            (_, Some(_)) => Balance::Hash,
            _ => self.get(LOAD_BALANCE).unwrap_or(Balance::RoundRobin),
        };
        let clear = BackendMode {
            protocol,
            tls: None,
            balance,
            retry: self.retry(policy),
            via_service_address: self.is(SERVICE_UPSTREAM),
        };
        if tls == Some(false) {
            return Ok((Shared::new(clear), None));
        }
        let secure = Shared::new(BackendMode { tls: Some(self.backend_tls()?), ..clear.clone() });
        Ok(if tls == Some(true) { (secure, None) } else { (Shared::new(clear), Some(secure)) })
    }

    fn pod_protocol(&self) -> PodProtocol {
        self.get(BACKEND_PROTOCOL)
            .unwrap_or(PodProtocol { protocol: Protocol::Http1, tls: Some(false) })
    }

    fn backend_tls(&mut self) -> Result<BackendTls, Waiting> {
        let remedy = "put the CA in its ca.crt, and any client certificate in tls.crt and tls.key";
        let verifies = self.is(PROXY_SSL_VERIFY);
        let found = self.secret(PROXY_SSL_SECRET, remedy, |secret| {
            let certificate = match &secret.certificate {
                Ok(certificate) => Some(certificate),
                // A Secret with a key was meant to hold a client certificate.
                Err(cause) if secret.has_key => return Err(cause),
                Err(_) => None,
            };
            // A Secret that offers neither is a mistake, even if nothing is verified.
            let ca =
                if verifies || certificate.is_none() { Some(secret.ca.as_ref()?) } else { None };
            Ok((ca, certificate))
        })?;
        let Some((ca, certificate)) = found else { return Ok(BackendTls::default()) };
        Ok(BackendTls {
            ca: ca.filter(|_| verifies).cloned(),
            client_certificate: certificate.map(|found| Shared::new(Certificate::clone(found))),
            name: self.get(PROXY_SSL_NAME),
            send_name: self.is(PROXY_SSL_SERVER_NAME),
            versions: self.get(PROXY_SSL_PROTOCOLS),
            ciphers: self.get(PROXY_SSL_CIPHERS),
        })
    }
}
