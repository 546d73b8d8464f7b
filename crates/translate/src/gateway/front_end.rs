//! Hands each unit of work to the part that does it.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::Arc;

use hawser_model::{HostId, HostName, HostTable, Name, QualifiedName, Socket, SocketProtocol};

use super::fault::accepted;
use super::hosts::{self, Claim};
use super::input::{GatewayChange, Object, ObjectKey, Port};
use super::objects::Objects;
use super::parents::{self, Table, class_refusal};
use super::references::Referrer;
use super::state::State;
use super::verdict::{ObjectId, Status, Verdict};
use super::work::{Stale, Unit};
use super::{api, reports, routes};
use crate::config_map::GlobalConfig;
use crate::engine::{Output, TranslatedHost, Waiting, store};
use crate::report::Kind;
use crate::resources::Reader;

#[derive(Default)]
pub struct Gateways {
    objects: Objects,
    state: State,
    verdicts: BTreeMap<ObjectId, Arc<Verdict>>,
    /// The verdicts that have changed since they were last taken.
    news: BTreeSet<ObjectId>,
    /// The Gateways and routes whose newest version waits for a lookup.
    waiting: BTreeSet<Unit>,
}

/// One port of one of our Gateways.
#[derive(Clone, Debug)]
pub struct ServedPort<'a> {
    pub gateway: &'a QualifiedName,
    pub port: Port,
    pub protocol: SocketProtocol,
    /// The table in which its requests find their host.
    pub hosts: HostTable,
}

impl Gateways {
    pub fn verdicts(&self) -> &BTreeMap<ObjectId, Arc<Verdict>> {
        &self.verdicts
    }

    pub fn ports(&self) -> impl Iterator<Item = ServedPort<'_>> {
        self.state.gateways.values().flat_map(|gateway| gateway.tables.values()).map(|table| {
            ServedPort {
                gateway: &table.gateway,
                port: table.port,
                protocol: table.protocol,
                hosts: if table.is_shared {
                    HostTable::Ingress
                } else {
                    Table::id(&table.gateway, table.port)
                },
            }
        })
    }

    pub(crate) fn apply(&mut self, change: GatewayChange) -> Stale {
        self.objects.apply(change)
    }

    pub(crate) fn take_verdicts(&mut self) -> Vec<(ObjectId, Option<Arc<Verdict>>)> {
        mem::take(&mut self.news)
            .into_iter()
            .map(|id| (id.clone(), self.verdicts.get(&id).cloned()))
            .collect()
    }

    pub(crate) fn all_routes(&self) -> impl Iterator<Item = Unit> {
        self.state.routes.keys().cloned().map(Unit::Route)
    }

    /// The sockets of a Gateway that this new version of it should try again.
    pub(crate) fn sockets_to_retry(
        &self,
        key: &QualifiedName,
        version: Option<&Arc<Object<api::Gateway>>>,
    ) -> Vec<Socket> {
        let edited =
            self.state.gateways.get(key).filter(|_| self.objects.gateways.get(key) != version);
        edited.into_iter().flat_map(|gateway| gateway.sockets.values().copied()).collect()
    }

    pub(crate) fn user_of(&self, socket: &Socket) -> Option<Unit> {
        let user =
            self.state.gateways.iter().find(|(_, it)| it.sockets.values().any(|it| it == socket));
        user.map(|(key, _)| Unit::Gateway(key.clone()))
    }

    pub(crate) fn wants_shared_host(&self, name: &HostName) -> bool {
        self.state.shared_tables.iter().any(|table| {
            let is_listener =
                self.state.tables.get(table).is_some_and(|it| it.listeners.contains_key(name));
            is_listener || self.state.members_of(*table, name).next().is_some()
        })
    }

    /// The host for Ingress's table, if a Gateway of the shared class gets this name.
    pub(crate) fn shared_host(
        &mut self,
        name: &HostName,
        claim: Claim,
    ) -> (Option<TranslatedHost>, Stale) {
        let (host, left_out) = hosts::translate_shared(&self.state, name, claim);
        let units = self.state.set_left_out(&HostTable::Ingress.host(name.clone()), left_out);
        (host, Stale { units, ..Stale::default() })
    }

    pub(crate) fn translate(
        &mut self,
        unit: &Unit,
        reader: &mut Reader,
        config: &GlobalConfig,
        output: &mut Output,
    ) -> Result<Stale, Waiting> {
        let tracks_status = reader.options.track_status;
        let (id, verdict) = match unit {
            Unit::Gateway(key) => {
                let from = ObjectKey { kind: Kind::Gateway, name: key.clone() };
                let mut referrer = Referrer::new(reader, &self.objects, from);
                let resolved = parents::resolve(&mut referrer);
                let resolved = note_waiting(&mut self.waiting, unit, referrer.finish(resolved))?;
                return Ok(self.state.set_gateway(key, resolved, output));
            }
            Unit::Route(key) => {
                let mut referrer = Referrer::new(reader, &self.objects, key.clone());
                let resolved = routes::resolve(&mut referrer, config, &self.state.parents);
                let resolved = note_waiting(&mut self.waiting, unit, referrer.finish(resolved))?;
                return Ok(self.state.set_route(key, resolved));
            }
            Unit::Host(id) => return Ok(self.translate_host(id, reader, output)),
            Unit::Class(name) => {
                let id = ObjectId { kind: Kind::GatewayClass, namespace: None, name: name.clone() };
                (id, self.report_class(name, reader))
            }
            Unit::Report(key) => (ObjectId::new(key.kind, &key.name), self.report(key, reader)?),
        };
        if store(&mut self.verdicts, &id, verdict.map(Arc::new)) && tracks_status {
            self.news.insert(id);
        }
        Ok(Stale::default())
    }

    fn translate_host(&mut self, id: &HostId, reader: &Reader, output: &mut Output) -> Stale {
        let (host, left_out) = hosts::translate(&self.state, id).unzip();
        // The table may be shared, or have been until just now.
        let may_be_shared =
            reader.options.gateway.as_ref().is_some_and(|it| it.shared_class.is_some());
        Stale {
            units: self.state.set_left_out(id, left_out.unwrap_or_default()),
            inputs: Vec::new(),
            backends: output
                .set_host(id, host.map(|host| TranslatedHost { host, certificate: None })),
            shared_hosts: Vec::from_iter(may_be_shared.then(|| id.name.clone())),
        }
    }

    fn report_class(&self, name: &Name, reader: &Reader) -> Option<Verdict> {
        let controller = &reader.options.gateway.as_ref()?.controller;
        let class =
            self.objects.classes.get(name).filter(|it| it.spec.controller_name == *controller)?;
        Some(Verdict::on(class, Status::Class(vec![accepted(&class_refusal(class))])))
    }

    fn report(&self, key: &ObjectKey, reader: &mut Reader) -> Result<Option<Verdict>, Waiting> {
        // A verdict must never carry a generation that has not been translated.
        let gateway = self
            .state
            .parents
            .get(key)
            .map(|parent| Unit::Gateway(QualifiedName::clone(&parent.gateway)));
        if self.waiting.contains(&gateway.unwrap_or(Unit::Route(key.clone()))) {
            return Err(Waiting);
        }
        let mut referrer = Referrer::new(reader, &self.objects, key.clone());
        let verdict = match key.kind {
            Kind::Gateway | Kind::ListenerSet => reports::on_parent(&mut referrer, &self.state),
            Kind::BackendTlsPolicy => reports::on_policy(&mut referrer, &self.state),
            _ => reports::on_route(&mut referrer, &self.state),
        };
        referrer.finish(verdict)
    }
}

fn note_waiting<T>(
    waiting: &mut BTreeSet<Unit>,
    unit: &Unit,
    result: Result<T, Waiting>,
) -> Result<T, Waiting> {
    match result {
        Ok(_) => waiting.remove(unit),
        Err(Waiting) => waiting.insert(unit.clone()),
    };
    result
}
