//! The verdict on a Gateway or a ListenerSet.

use hawser_model::ListenerTls;

use crate::gateway::api;
use crate::gateway::fault::{Fault, accepted, resolved_refs};
use crate::gateway::input::{Address, Object, ObjectKey};
use crate::gateway::objects::Objects;
use crate::gateway::parents::{CheckedListener, ListenerId, Owner, Placement, ResolvedGateway};
use crate::gateway::references::Referrer;
use crate::gateway::state::State;
use crate::gateway::verdict::ConditionKind::{self, *};
use crate::gateway::verdict::{
    BalancerRequest, Condition, GatewayStatus, ListenerStatus, Status, Verdict,
};
use crate::report::{Kind, Problem, Reason, Subject};

struct Report<'a> {
    state: &'a State,
    key: &'a ObjectKey,
    gateway: &'a ResolvedGateway,
    owner: &'a Owner,
    addresses: Vec<Address>,
    /// Why the Gateway's Service is not as it asks.
    balancer_fault: Option<Fault>,
}

pub fn report(referrer: &mut Referrer, state: &State) -> Option<Verdict> {
    let (key, objects) = (&referrer.from, referrer.objects);
    let gateway = state.gateways.get(&state.parents.get(key)?.gateway)?;
    let fault = objects.balancers.get(&gateway.key).and_then(|it| it.fault.as_ref());
    let report = Report {
        state,
        key,
        gateway,
        owner: gateway.owners.get(key)?,
        addresses: addresses(objects, gateway),
        balancer_fault: fault
            .map(|fault| Fault::new("NoResources", "infrastructure", fault.trim_end_matches('.'))),
    };
    let (subject, verdict) = if key.kind == Kind::Gateway {
        let object = objects.gateways.get(&key.name)?;
        (
            object.subject(key.kind, &key.name),
            Verdict::on(object, Status::Gateway(report.gateway(object))),
        )
    } else {
        let object = objects.listener_sets.get(&key.name)?;
        (object.subject(key.kind, &key.name), Verdict::on(object, report.listener_set()))
    };
    referrer.reader.problems.extend(report.problems(&subject));
    Some(verdict)
}

fn addresses(objects: &Objects, gateway: &ResolvedGateway) -> Vec<Address> {
    match gateway.placement {
        Placement::Balanced => {
            objects.balancers.get(&gateway.key).map(|it| it.addresses.clone()).unwrap_or_default()
        }
        Placement::Local(address) => vec![Address::Ip(address)],
        Placement::Shared => objects.shared_addresses.clone(),
    }
}

/// A listener's faults, with their whole fields.
fn within<'a>(at: usize, faults: impl IntoIterator<Item = &'a Fault>) -> Vec<Fault> {
    faults.into_iter().map(|fault| fault.clone().below(format_args!("listeners[{at}]"))).collect()
}

fn programmed_unless(obstacle: Option<(&'static str, String)>) -> Condition {
    obstacle.map_or(Programmed.is(true, "Programmed", ""), |(reason, message)| {
        Programmed.is(false, reason, message)
    })
}

fn text(fault: &Fault) -> String {
    Fault::condition(Programmed, false, [fault]).map(|it| it.message).unwrap_or_default()
}

const SEE_LISTENERS: &str = "Some listeners cannot be served; see their conditions.";

impl Report<'_> {
    fn gateway(&self, object: &Object<api::Gateway>) -> GatewayStatus {
        let all = || self.gateway.owners.values().flat_map(|owner| &owner.listeners);
        let accepted = self.accepted(all().any(|checked| checked.refusal.is_none()));
        let obstacle = if !accepted.holds || !all().any(CheckedListener::is_working) {
            Some(("Invalid", self.owner.refusal.as_ref().map_or(SEE_LISTENERS.to_owned(), text)))
        } else {
            self.address_obstacle()
                .or_else(|| self.socket_obstacle(all().any(|it| self.is_served(it)), "NoResources"))
        };
        let mut programmed = programmed_unless(obstacle);
        if let Some(fault) = self.balancer_fault.as_ref().filter(|_| programmed.holds) {
            programmed.message = text(fault);
        }

        let of_listeners =
            self.owner.listeners.iter().any(|checked| !checked.unresolved.is_empty());
        let resolved = match self.gateway.client_certificate.as_ref().err() {
            None if of_listeners => ResolvedRefs.is(
                false,
                "ListenersNotResolved",
                "Some listeners' references are broken; see their conditions.",
            ),
            fault => resolved_refs(fault),
        };
        let lets_anyone_in =
            |tls: &ListenerTls| tls.clients.as_ref().is_some_and(|it| !it.is_required);
        let insecure =
            all().any(|checked| checked.tls.as_ref().is_some_and(lets_anyone_in)).then(|| {
                InsecureFrontendValidationMode.is(
                    true,
                    "ConfigurationChanged",
                    "Clients without a valid certificate are let in.",
                )
            });

        let needs_service = self.gateway.placement == Placement::Balanced
            && self.owner.refusal.is_none()
            && !self.gateway.tables.is_empty();
        let sets = self.gateway.owners.iter().filter(|(key, _)| key.kind == Kind::ListenerSet);
        GatewayStatus {
            conditions: [accepted, programmed, resolved].into_iter().chain(insecure).collect(),
            listeners: self.listeners(),
            attached_listener_sets: sets
                .filter(|(_, set)| set.listeners.iter().any(CheckedListener::is_working))
                .count(),
            addresses: self.addresses.clone(),
            balancer: needs_service.then(|| BalancerRequest {
                created: object.created,
                ports: self
                    .gateway
                    .tables
                    .iter()
                    .map(|(port, table)| (*port, table.protocol))
                    .collect(),
                address: self.gateway.requested_addresses.first().copied(),
                labels: object.spec.infrastructure.labels.clone(),
                annotations: object.spec.infrastructure.annotations.clone(),
            }),
        }
    }

    fn listener_set(&self) -> Status {
        let listeners = || self.owner.listeners.iter();
        let accepted = self.accepted(listeners().any(CheckedListener::is_working));
        let obstacle = match accepted.holds {
            false => Some((accepted.reason, accepted.message.clone())),
            true => (self.address_obstacle().map(|(_, message)| ("ParentNotProgrammed", message)))
                .or_else(|| {
                    self.socket_obstacle(listeners().any(|it| self.is_served(it)), "Pending")
                }),
        };
        Status::ListenerSet {
            conditions: vec![accepted, programmed_unless(obstacle)],
            listeners: self.listeners(),
        }
    }

    fn accepted(&self, has_valid_listener: bool) -> Condition {
        let are_all_valid =
            has_valid_listener && self.owner.listeners.iter().all(CheckedListener::is_working);
        match self.owner.refusal.is_some() || are_all_valid {
            true => accepted(&self.owner.refusal),
            false => Accepted.is(has_valid_listener, "ListenersNotValid", SEE_LISTENERS),
        }
    }

    fn is_served(&self, checked: &CheckedListener) -> bool {
        checked.is_working() && self.gateway.has_socket_for(&checked.listener)
    }

    fn address_obstacle(&self) -> Option<(&'static str, String)> {
        let mut requested = self.gateway.requested_addresses.iter();
        if let Some(missing) = requested.find(|it| !self.addresses.contains(&Address::Ip(**it))) {
            let message = format!(
                "spec.addresses: the Gateway has not been given {missing}; ask for one address that its load balancer can have."
            );
            return Some(("AddressNotUsable", self.balancer_fault.as_ref().map_or(message, text)));
        }
        let waiting = "The Gateway's Service has no address yet; if that lasts, check that the cluster provides load balancers.";
        let message = self.balancer_fault.as_ref().map_or(waiting.to_owned(), text);
        self.addresses.is_empty().then_some(("AddressNotAssigned", message))
    }

    /// `reason` is for a Service that cannot be given the port.
    fn socket_obstacle(
        &self,
        is_served: bool,
        reason: &'static str,
    ) -> Option<(&'static str, String)> {
        let waiting =
            || ("Pending", "The Gateway's Service does not have the port yet.".to_owned());
        (!is_served).then(|| {
            self.balancer_fault.as_ref().map_or_else(waiting, |fault| (reason, text(fault)))
        })
    }

    fn listeners(&self) -> Vec<ListenerStatus> {
        self.owner
            .listeners
            .iter()
            .enumerate()
            .map(|(at, checked)| self.listener(at, checked))
            .collect()
    }

    fn listener(&self, at: usize, checked: &CheckedListener) -> ListenerStatus {
        let listener = &checked.listener;
        let (accepted, resolved) = (
            accepted(&within(at, &checked.refusal)),
            resolved_refs(&within(at, &checked.unresolved)),
        );
        let conflicted = Fault::condition(Conflicted, true, &within(at, checked.conflict()));
        let obstacle = match (&conflicted, &self.owner.refusal) {
            (Some(conflict), _) => Some((conflict.reason, conflict.message.clone())),
            (_, Some(refusal)) => Some(("Invalid", text(refusal))),
            _ if !checked.is_working() => Some((
                "Invalid",
                if accepted.holds { &resolved } else { &accepted }.message.clone(),
            )),
            _ => (self.socket_obstacle(self.is_served(checked), "Pending"))
                .or_else(|| self.address_obstacle().map(|(_, message)| ("Pending", message))),
        };
        let table = self.gateway.tables.get(&listener.port).filter(|_| checked.is_working());
        let overlapping = table.is_some_and(|table| table.overlaps(&listener.host_name)).then(|| {
            let message = "Another listener's hostname overlaps this one. A client that reuses a connection for both gets 421, and connects anew.";
            ConditionKind::OverlappingTLSConfig.is(true, "OverlappingHostnames", message)
        });
        let conflicted = conflicted.unwrap_or_else(|| Conflicted.is(false, "NoConflicts", ""));
        let id = ListenerId { parent: self.key.clone(), name: listener.name.clone() };
        ListenerStatus {
            supported_kinds: listener.kinds.clone(),
            attached_routes: self.state.attached_routes.get(&id).copied().unwrap_or_default(),
            conditions: [accepted, programmed_unless(obstacle), resolved, conflicted]
                .into_iter()
                .chain(overlapping)
                .collect(),
            name: id.name,
        }
    }

    fn problems(&self, subject: &Subject) -> Vec<Problem> {
        let mut faults =
            Vec::from_iter(self.owner.refusal.clone().map(|fault| (fault, Reason::InvalidRule)));
        if self.key.kind == Kind::Gateway {
            faults.extend(
                self.gateway
                    .client_certificate
                    .clone()
                    .err()
                    .map(|it| (it, Reason::UnusableCertificate)),
            );
            faults.extend(self.balancer_fault.clone().map(|fault| (fault, Reason::InvalidSetting)));
        }
        for (at, checked) in self.owner.listeners.iter().enumerate() {
            faults.extend(
                within(at, &checked.refusal).into_iter().map(|fault| (fault, Reason::InvalidRule)),
            );
            faults.extend(within(at, &checked.unresolved).into_iter().map(|fault| {
                let is_of_kinds = fault.reason == "InvalidRouteKinds";
                (
                    fault,
                    if is_of_kinds { Reason::InvalidSetting } else { Reason::UnusableCertificate },
                )
            }));
        }
        faults.iter().map(|(fault, reason)| fault.problem(subject, *reason)).collect()
    }
}
