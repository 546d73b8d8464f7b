//! When the certificates of Gateways' listeners expire.

use std::collections::BTreeMap;
use std::sync::Arc;

use hawser_model::{GatewayPort, Socket};

use super::exposition::{Exposition, labels};

#[derive(Default)]
pub struct ListenerCertificates(BTreeMap<Socket, Arc<GatewayPort>>);

impl ListenerCertificates {
    pub fn set(&mut self, socket: Socket, port: Option<Arc<GatewayPort>>) {
        match port.filter(|port| !port.certificates.is_empty()) {
            Some(port) => self.0.insert(socket, port),
            None => self.0.remove(&socket),
        };
    }

    pub fn write(&self, out: &mut Exposition, name: &str) {
        // Several ports of a Gateway may have one certificate, and a series must appear only once.
        let mut all = BTreeMap::new();
        for port in self.0.values() {
            let gateway = port.gateway.to_string();
            for (host, tls) in &port.certificates {
                for (secret, certificate) in tls.secrets.iter().zip(&tls.certificates) {
                    let series = [
                        ("namespace", secret.namespace.as_str()),
                        ("secret", secret.name.as_str()),
                        ("host", host.as_str()),
                        ("gateway", &gateway),
                    ];
                    all.insert(labels(series), certificate.expires());
                }
            }
        }
        all.iter().for_each(|(series, expires)| out.sample(name, series, expires));
    }
}
