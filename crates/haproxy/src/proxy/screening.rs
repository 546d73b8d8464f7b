//! Finds the parts of a model that HAProxy would refuse, so that the rest can be applied.

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use hawser_model::{Certificate, CertificateId, Model, Refusal, Touched};
use tracing::warn;

use super::{Applied, Proxy};
use crate::layout::assets::Asset;
use crate::process::trial;

impl Proxy {
    /// Tries new ports, authorities and client certificates first. They are rare, and a failure
    /// among them would be hard to pin on one tenant afterwards.
    pub(super) async fn screen(&self, model: &Model, touched: &Touched) -> Option<Applied> {
        let running = self.worker.as_ref().map(|worker| &worker.running);
        if touched.globals || self.load_needed.is_some() {
            let is_new =
                |port: &&u16| running.is_none_or(|running| !running.model.tcp.contains_key(port));
            let failure = |port: &u16| {
                Some((
                    Refusal::Port(*port),
                    TcpListener::bind((Ipv4Addr::UNSPECIFIED, *port)).err()?.to_string(),
                ))
            };
            let busy = Vec::from_iter(model.tcp.keys().filter(is_new).filter_map(failure));
            if !busy.is_empty() {
                return Some(Applied::Refused(busy));
            }
        }
        let new = running
            .map_or_else(|| BTreeSet::from_iter(Asset::uses(model)), |it| it.lacks(model, touched));
        let suspects = new.into_iter().filter_map(|asset| match asset {
            Asset::Trust(trust) => Some(Refusal::Trust(trust)),
            Asset::Identity(identity) => {
                Some(Refusal::Certificate(Arc::new(Certificate::clone(&identity))))
            }
            _ => None,
        });
        self.try_out(model, suspects.collect()).await
    }

    /// `None` unless HAProxy refuses some of them for their own sake.
    pub(super) async fn try_out(
        &self,
        model: &Model,
        mut suspects: Vec<Refusal>,
    ) -> Option<Applied> {
        let default =
            model.certificates.get(&CertificateId::Default).filter(|_| !suspects.is_empty())?;
        // Authorities are tried beside the default certificate, and must not be blamed for it.
        let companion = Refusal::Certificate(default.clone());
        suspects.push(companion.clone());
        let refusals =
            trial::refusals(&self.options.binary, self.folder.path(), default, suspects).await;
        let mut refusals =
            refusals.inspect_err(|error| warn!("cannot try out certificates: {error}")).ok()?;
        if refusals.iter().any(|(refused, _)| *refused == companion) {
            refusals.retain(|(refused, _)| matches!(refused, Refusal::Certificate(_)));
        }
        (!refusals.is_empty()).then_some(Applied::Refused(refusals))
    }
}
