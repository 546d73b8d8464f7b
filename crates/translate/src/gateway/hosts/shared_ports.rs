//! A host on Ingress's ports. It stands in Ingress's table while no Ingress has it, so that moving it
//! from one API to the other replaces one host in one step.

use std::collections::BTreeMap;
use std::sync::Arc;

use hawser_model::{
    Certificate, CertificateId, Condition, Host, HostName, Name, PathMatch, QualifiedName,
};

use super::ranking::{Options, Ranking, join};
use crate::engine::TranslatedHost;
use crate::gateway::fault::Fault;
use crate::gateway::input::{ObjectKey, Port};
use crate::gateway::parents::Table;
use crate::gateway::state::State;

/// What Ingresses have of a name.
#[derive(Clone, Copy)]
pub enum Claim<'a> {
    Nothing,
    /// This namespace has the wildcard that serves it.
    Wildcard(&'a Name),
    Host,
}

/// Returns the host if a Gateway gets it, and the routes that are left out.
pub fn translate(
    state: &State,
    name: &HostName,
    claim: Claim,
) -> (Option<TranslatedHost>, BTreeMap<ObjectKey, Fault>) {
    let (mut applicants, mut isolating) = (Vec::new(), None);
    for (id, table) in state.shared_tables.iter().filter_map(|id| state.tables.get_key_value(id)) {
        // A listener that is broken keeps its hosts, whose requests must not fall to a wildcard.
        let Some(listener) = table.listener_for(name) else { continue };
        let is_beneath_route =
            || name.wider_names().any(|it| state.members_of(*id, &it).next().is_some());
        if listener.of_hosts.host_name == *name && is_beneath_route() {
            isolating.get_or_insert(&*table.gateway);
        }
        let routes = Ranking::new(state, *id, &listener.id, name).own_routes;
        applicants
            .extend(routes.into_iter().map(|(created, route)| (created, route, &*table.gateway)));
    }
    applicants.sort();

    let may_have = |route: &ObjectKey, gateway: &QualifiedName| match claim {
        Claim::Nothing => true,
        Claim::Wildcard(owner) => [&route.name.namespace, &gateway.namespace].contains(&owner),
        Claim::Host => false,
    };
    let winner = applicants
        .iter()
        .find(|(_, route, gateway)| may_have(route, gateway))
        .map(|(.., gateway)| *gateway);
    let fault = match (claim, winner) {
        (Claim::Host, _) => Fault::new(
            "ServedByIngress",
            "hostnames",
            format!("an Ingress serves {name}; delete it to move the host here"),
        ),
        (_, None) => {
            let message = format!(
                "another namespace's Ingress serves {name} by a wildcard; choose another host"
            );
            Fault::new("HostnameConflict", "hostnames", message)
        }
        (_, Some(gateway)) => {
            let message = format!(
                "an older route serves {name} through Gateway {gateway}; attach there, or choose another host"
            );
            Fault::new("HostnameConflict", "hostnames", message)
        }
    };
    let losers = applicants.iter().filter(|(.., gateway)| Some(*gateway) != winner);
    let mut left_out =
        BTreeMap::from_iter(losers.map(|(_, route, _)| (ObjectKey::clone(route), fault.clone())));
    // A listener without routes must not get those of a wider listener.
    let winner = winner.or(isolating.filter(|_| matches!(claim, Claim::Nothing)));
    (winner.map(|gateway| build(state, gateway, name, &mut left_out)), left_out)
}

fn build(
    state: &State,
    gateway: &QualifiedName,
    name: &HostName,
    left_out: &mut BTreeMap<ObjectKey, Fault>,
) -> TranslatedHost {
    let listeners = [80, 443].map(|number| {
        let id = Table::id(gateway, Port { number, is_udp: false });
        Some((id, state.tables.get(&id)?.listener_for(name)?))
    });
    let [clear, secure] = listeners.map(|found| {
        found
            .filter(|(_, it)| it.is_working)
            .map(|(id, it)| Ranking::new(state, id, &it.id, name))
            .unwrap_or_default()
    });
    let with_route = |path: &PathMatch| {
        (path.clone(), join(name, by_scheme(clear.options(name, path), secure.options(name, path))))
    };
    let routes = clear.paths().union(&secure.paths()).map(with_route).collect();
    left_out.extend(clear.left_out.into_iter().chain(secure.left_out));

    let [_, of_https] = listeners.map(|found| found.map(|(_, listener)| listener));
    let certificate =
        of_https.and_then(|it| Some((it.secret.clone()?, it.tls.as_ref()?.certificates.first()?)));
    let (secret, content) = certificate.unzip();
    let host = Host {
        routes,
        certificate: secret.map(CertificateId::Named),
        covers_any_depth: name.is_wildcard(),
        listener: listeners
            .into_iter()
            .flatten()
            .next()
            .map(|(_, it)| Box::new(it.of_hosts.clone())),
        ..Host::default()
    };
    TranslatedHost { host, certificate: content.map(|it| Arc::new(Certificate::clone(it))) }
}

/// Ingress's two ports have one table, so the scheme becomes a condition where it matters.
fn by_scheme(clear: Options, secure: Options) -> Options {
    if clear == secure {
        return clear;
    }
    let over_tls = |(conditions, route)| ([vec![Condition::Tls(true)], conditions].concat(), route);
    secure.into_iter().map(over_tls).chain(clear).collect()
}
