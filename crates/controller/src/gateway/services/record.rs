//! What a Gateway's Service says: its sockets and its addresses.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hawser_model::{QualifiedName, Socket, SocketPools, SocketProtocol};
use hawser_translate::gateway::{Address, Port};
use k8s_openapi::api::core::v1::{Service, ServicePort};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use super::naming::{GATEWAY_ANNOTATION, Naming};
use crate::status::addresses_of;

/// The Service of each Gateway that has one.
pub type Records = BTreeMap<QualifiedName, Arc<Record>>;

pub struct Record {
    pub gateway: QualifiedName,
    /// The sockets that it names, even those that an older Service names too.
    pub sockets: BTreeMap<Port, Socket>,
    pub addresses: Vec<Address>,
    pub service: Service,
}

impl Record {
    /// `None` for a Service that has our label but is no Gateway's, such as someone's copy.
    pub fn new(service: &Service, naming: &Naming, pools: SocketPools) -> Option<Self> {
        let gateway =
            service.metadata.annotations.as_ref()?.get(GATEWAY_ANNOTATION)?.parse().ok()?;
        if service.metadata.name != Some(naming.service(&gateway)) {
            return None;
        }
        let ports = service.spec.iter().flat_map(|spec| spec.ports.iter().flatten());
        let mut record = Self {
            gateway,
            sockets: ports.filter_map(|port| socket(port, pools)).collect(),
            addresses: addresses_of(service).iter().flat_map(|it| it.for_gateway()).collect(),
            service: service.clone(),
        };
        record.service.metadata.managed_fields = None;
        record.service.status = None;
        Some(record)
    }
}

fn socket(port: &ServicePort, pools: SocketPools) -> Option<(Port, Socket)> {
    let Some(IntOrString::Int(target)) = port.target_port else { return None };
    let socket = pools.socket_at(target.try_into().ok()?)?;
    let is_udp = socket.protocol == SocketProtocol::Udp;
    let fits = port.protocol.as_deref().unwrap_or("TCP") == transport(is_udp);
    fits.then_some((Port { number: port.port.try_into().ok()?, is_udp }, socket))
}

pub fn transport(is_udp: bool) -> &'static str {
    if is_udp { "UDP" } else { "TCP" }
}

/// The sockets that each Gateway really has. If two Services name one socket, as after two leaders
/// overlapped, every replica gives it to the older Service.
pub fn owned_sockets(records: &Records) -> BTreeMap<&QualifiedName, BTreeMap<Port, Socket>> {
    let mut by_age = Vec::from_iter(records.values());
    by_age.sort_by_key(|record| record.service.metadata.creation_timestamp.as_ref());
    let mut taken = BTreeSet::new();
    let owned = by_age.into_iter().map(|record| {
        let mut sockets = record.sockets.clone();
        sockets.retain(|_, socket| taken.insert(*socket));
        (&record.gateway, sockets)
    });
    owned.collect()
}

/// Every socket that some Service leads to.
pub fn named_sockets(records: &Records) -> BTreeSet<Socket> {
    records.values().flat_map(|record| record.sockets.values().copied()).collect()
}
