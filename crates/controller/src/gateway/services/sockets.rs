//! Hands out the sockets of the pools.

use std::collections::{BTreeMap, BTreeSet};

use hawser_model::{Name, Socket, SocketPools, SocketProtocol};
use hawser_translate::gateway::Port;

use super::record::{Records, named_sockets};

/// One namespace may have a quarter of each pool.
const SHARES: usize = 4;

pub struct Allocator<'a> {
    pools: SocketPools,
    /// A socket that a Service gives up stays here, as that write may yet fail.
    taken: BTreeSet<Socket>,
    recently_used: &'a BTreeSet<Socket>,
    counts: BTreeMap<(Name, SocketProtocol), usize>,
}

pub struct Assignment {
    pub sockets: BTreeMap<Port, Socket>,
    /// Why some port got none, with the remedy.
    pub fault: Option<String>,
}

impl<'a> Allocator<'a> {
    pub fn new(pools: SocketPools, records: &Records, recently_used: &'a BTreeSet<Socket>) -> Self {
        let mut counts = BTreeMap::new();
        for (gateway, record) in records {
            for socket in record.sockets.values() {
                *counts.entry((gateway.namespace.clone(), socket.protocol)).or_default() += 1;
            }
        }
        Self { pools, taken: named_sockets(records), recently_used, counts }
    }

    /// `owned` is what the Gateway has now. A port keeps its socket while its protocol is the same.
    pub fn assign(
        &mut self,
        namespace: &Name,
        wanted: &BTreeMap<Port, SocketProtocol>,
        owned: BTreeMap<Port, Socket>,
    ) -> Assignment {
        let (mut sockets, mut given_up): (BTreeMap<_, _>, BTreeMap<_, _>) = owned
            .into_iter()
            .partition(|(port, socket)| wanted.get(port) == Some(&socket.protocol));

        let mut fault = None;
        for (port, protocol) in wanted {
            if sockets.contains_key(port) {
                continue;
            }
            // A socket for HTTPS or TLS still serves most of what the other would, so it is given up
            // only for a new one.
            let is_stopgap = |port: &Port, socket: &Socket| {
                socket.protocol.has_certificates()
                    && wanted.get(port).is_some_and(|it| it.has_certificates())
            };
            let is_spare = |port: &Port, socket: &mut Socket| {
                socket.protocol == *protocol && !is_stopgap(port, socket)
            };
            let replaced = given_up.extract_if(.., is_spare).next().map(|(_, socket)| socket);
            match self.take(namespace, *protocol, replaced) {
                Ok(socket) => {
                    sockets.insert(*port, socket);
                }
                Err(cause) => {
                    sockets.extend(
                        given_up.remove_entry(port).filter(|(port, it)| is_stopgap(port, it)),
                    );
                    fault.get_or_insert(format!("port {} has no socket, as {cause}", port.number));
                }
            }
        }
        Assignment { sockets, fault }
    }

    /// `replaced` is a socket that the same write gives up, so the namespace's count does not grow.
    fn take(
        &mut self,
        namespace: &Name,
        protocol: SocketProtocol,
        replaced: Option<Socket>,
    ) -> Result<Socket, String> {
        const REMEDY: &str = "remove a listener, or have the operator widen --gateway-ports";
        let label = protocol.label().to_uppercase();
        let share = self.pools.sockets(protocol).count().div_ceil(SHARES);
        let count = self.counts.entry((namespace.clone(), protocol)).or_default();
        if *count >= share && replaced.is_none() {
            return Err(format!("its namespace has its share of {share} for {label}; {REMEDY}"));
        }
        // The proxy binds a pool from its lowest port, and must reload to go further.
        let free = || self.pools.sockets(protocol).filter(|socket| !self.taken.contains(socket));
        let rested = free().find(|socket| !self.recently_used.contains(socket));
        let socket = rested.or(replaced).or_else(|| free().next());
        let socket = socket.ok_or_else(|| format!("all for {label} are in use; {REMEDY}"))?;
        self.taken.insert(socket);
        *count += usize::from(replaced.is_none());
        Ok(socket)
    }
}
