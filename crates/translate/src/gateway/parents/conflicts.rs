//! Listeners that cannot share their port.

use std::collections::BTreeMap;

use hawser_model::{HostName, SocketProtocol};

use super::listener::{CheckedListener, Listener};
use crate::gateway::fault::Fault;
use crate::gateway::input::Port;

/// The ports and names that are taken, each with the protocols that were asked for there.
#[derive(Default)]
pub struct Taken {
    ports: BTreeMap<Port, Vec<SocketProtocol>>,
    names: BTreeMap<(Port, HostName), SocketProtocol>,
}

impl Taken {
    /// Refuses the listeners of one object that conflict with each other or with what is taken. Call
    /// it for the Gateway first, and then for its ListenerSets from the oldest.
    pub fn settle(&mut self, listeners: &mut [CheckedListener], is_gateway: bool) {
        let conflicts = Vec::from_iter(listeners.iter().enumerate().map(|(at, checked)| {
            // A listener that has lost to an earlier object is no rival to its siblings.
            let mut siblings = Self::default();
            let others = listeners.iter().map(|it| &it.listener).enumerate();
            let rivals = others.filter(|(other, it)| {
                *other != at && it.port == checked.listener.port && self.conflict(it).is_none()
            });
            rivals.for_each(|(_, rival)| siblings.take(rival));
            self.conflict(&checked.listener).or_else(|| siblings.conflict(&checked.listener))
        }));
        for (checked, conflict) in listeners.iter_mut().zip(conflicts) {
            // A mistake in the Gateway must not hand its names to a ListenerSet.
            if conflict.is_none() || is_gateway {
                self.take(&checked.listener);
            }
            checked.refusal = conflict.or(checked.refusal.take());
        }
    }

    fn take(&mut self, listener: &Listener) {
        let Some(protocol) = listener.protocol.map(|it| it.socket()) else { return };
        let protocols = self.ports.entry(listener.port).or_default();
        if !protocols.contains(&protocol) {
            protocols.push(protocol);
        }
        self.names.insert((listener.port, listener.host_name.clone()), protocol);
    }

    fn conflict(&self, listener: &Listener) -> Option<Fault> {
        let (protocol, port) = (listener.protocol?.socket(), listener.port.number);
        // The SNI tells HTTPS from other TLS.
        let fits = |other: &SocketProtocol| {
            *other == protocol || (other.has_certificates() && protocol.has_certificates())
        };
        let of_name = self.names.get(&(listener.port, listener.host_name.clone()));
        if !self.ports.get(&listener.port)?.iter().all(fits)
            || of_name.is_some_and(|it| *it != protocol)
        {
            let message = format!(
                "another listener has port {port} with another protocol; choose another port"
            );
            return Some(Fault::new("ProtocolConflict", "protocol", message));
        }
        let message =
            format!("another listener has port {port} and this hostname; change one of them");
        of_name.map(|_| Fault::new("HostnameConflict", "hostname", message))
    }
}
