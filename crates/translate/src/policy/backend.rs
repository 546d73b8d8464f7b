//! How pods are chosen and spoken to.

use hawser_model::{BackendMode, BackendTls, Balance, Certificate, Policy, Protocol, Shared};
use hawser_nginx::catalogue::annotations::*;
use hawser_nginx::catalogue::types::PodProtocol;

use hawser_nginx::snippet::Snippet;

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
        snippets: &[&Snippet],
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
        let secure =
            Shared::new(BackendMode { tls: Some(self.backend_tls(snippets)?), ..clear.clone() });
        Ok(if tls == Some(true) { (secure, None) } else { (Shared::new(clear), Some(secure)) })
    }

    fn pod_protocol(&self) -> PodProtocol {
        self.get(BACKEND_PROTOCOL)
            .unwrap_or(PodProtocol { protocol: Protocol::Http1, tls: Some(false) })
    }

    fn backend_tls(&mut self, snippets: &[&Snippet]) -> Result<BackendTls, Waiting> {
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
        // Without a Secret the annotations do nothing, while a snippet's directives still do.
        let mut values = if found.is_some() { self.own().clone() } else { Default::default() };
        snippets.iter().for_each(|snippet| values.fill_from(&snippet.annotations));
        if found.is_none() && values.is(PROXY_SSL_VERIFY) {
            self.close(
                CONFIGURATION_SNIPPET.entry,
                "proxy_ssl_verify has no CA to check against",
                "name one in proxy-ssl-secret",
            );
        }
        let (ca, certificate) = found.unwrap_or_default();
        let (send_name, name) = (values.is(PROXY_SSL_SERVER_NAME), values.get(PROXY_SSL_NAME));
        Ok(BackendTls {
            ca: ca.filter(|_| verifies).cloned(),
            client_certificate: certificate.map(|found| Shared::new(Certificate::clone(found))),
            send_host: send_name && name.is_none() && snippets.iter().any(|it| it.sends_host),
            name,
            send_name,
            alternative_names: Vec::new(),
            versions: values.get(PROXY_SSL_PROTOCOLS),
            ciphers: values.get(PROXY_SSL_CIPHERS),
        })
    }
}
