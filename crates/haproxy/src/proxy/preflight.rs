//! Finds the parts of a model that HAProxy would refuse, so that the rest can be applied.

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::sync::Arc;

use hawser_model::{Certificate, CertificateId, Model, Rejected, Socket, Touched};
use tracing::warn;

use crate::encoding::assets::Asset;
use crate::plan::Running;
use crate::process::trial;

/// Each rejected part with its cause.
type Rejections = Vec<(Rejected, String)>;

pub struct Preflight<'a> {
    pub binary: &'a Path,
    pub folder: &'a Path,
    pub model: &'a Model,
    pub running: Option<&'a Running>,
}

impl Preflight<'_> {
    /// The new TCP ports that cannot be listened on.
    pub fn busy_ports(&self) -> Rejections {
        let is_new = |port: &&u16| {
            self.running.is_none_or(|running| !running.model.listeners.tcp.contains_key(port))
        };
        let failure = |port: &u16| {
            let error = TcpListener::bind((Ipv4Addr::UNSPECIFIED, *port)).err()?;
            Some((Rejected::Port(*port), error.to_string()))
        };
        self.model.listeners.tcp.keys().filter(is_new).filter_map(failure).collect()
    }

    /// Those of these sockets that cannot be listened on. One that HAProxy has `bound` for another
    /// protocol can be.
    pub fn busy_sockets(&self, sockets: &[Socket], bound: &BTreeSet<Socket>) -> Rejections {
        let failure = |socket: &Socket| {
            // It may not be listening yet.
            if self.model.listeners.tcp.contains_key(&socket.port) {
                return Some((Rejected::Socket(*socket), "a TCP service has it".to_owned()));
            }
            let address = socket.address.unwrap_or(Ipv4Addr::UNSPECIFIED.into());
            let error = TcpListener::bind((address, socket.port)).err()?;
            Some((Rejected::Socket(*socket), error.to_string()))
        };
        let is_ours = |it: &Socket| {
            bound.iter().any(|ours| (ours.address, ours.port) == (it.address, it.port))
        };
        sockets.iter().filter(|socket| !is_ours(socket)).filter_map(failure).collect()
    }

    /// Tries new authorities, and the certificates that are assets, before they are applied. They are rare, and a
    /// failure among them would be hard to pin on one tenant afterwards.
    pub async fn bad_assets(&self, touched: &Touched) -> Rejections {
        let new = match self.running {
            Some(running) => running.missing_assets(self.model, touched),
            None => BTreeSet::from_iter(Asset::uses(self.model)),
        };
        let suspects = new.into_iter().filter_map(|asset| match asset {
            Asset::CaBundle(ca) => Some(Rejected::CaBundle(ca)),
            Asset::Certificate(certificate) => {
                Some(Rejected::Certificate(Arc::new(Certificate::clone(&certificate))))
            }
            _ => None,
        });
        self.try_out(suspects.collect()).await
    }

    /// Loads each certificate or CA bundle alone in a temporary HAProxy, and returns those that it
    /// refuses.
    pub async fn try_out(&self, mut suspects: Vec<Rejected>) -> Rejections {
        let default = self.model.certificates.get(&CertificateId::Default);
        let Some(default) = default.filter(|_| !suspects.is_empty()) else { return Vec::new() };
        // Authorities are tried beside the default certificate, and must not be blamed for it.
        let companion = Rejected::Certificate(default.clone());
        suspects.push(companion.clone());
        let mut rejections = trial::refusals(self.binary, self.folder, default, suspects)
            .await
            .inspect_err(|error| warn!("cannot try out certificates: {error}"))
            .unwrap_or_default();
        if rejections.iter().any(|(rejected, _)| *rejected == companion) {
            rejections.retain(|(rejected, _)| matches!(rejected, Rejected::Certificate(_)));
        }
        rejections
    }
}
