//! Gives each Gateway's ports sockets from the pools, as the leader would.

use std::collections::BTreeMap;

use hawser_model::{QualifiedName, SocketPools};
use hawser_translate::gateway::{Balancer, GatewayChange, GatewayStatus, Status};
use hawser_translate::{Change, Translator};

/// The sockets go by the Gateways' names, so they need not be those that a cluster's Services have.
pub fn hand_out(translator: &Translator, pools: SocketPools) -> Vec<Change> {
    let (mut free, mut changes) = (BTreeMap::new(), Vec::new());
    for (id, verdict) in translator.gateways().verdicts() {
        let (Some(namespace), Status::Gateway(GatewayStatus { balancer: Some(request), .. })) =
            (&id.namespace, &verdict.status)
        else {
            continue;
        };
        let mut balancer = Balancer::default();
        for (port, protocol) in &request.ports {
            match free.entry(*protocol).or_insert_with(|| pools.sockets(*protocol)).next() {
                Some(socket) => drop(balancer.sockets.insert(*port, socket)),
                None => {
                    let number = port.number;
                    balancer.fault =
                        Some(format!("no socket is left for port {number}; widen --gateway-ports"));
                }
            }
        }
        let key = QualifiedName { namespace: namespace.clone(), name: id.name.clone() };
        changes.push(Change::Gateway(GatewayChange::Balancer(key, Some(balancer))));
    }
    changes
}
