//! The servers behind one port of one Service.

use std::net::SocketAddr;

use hawser_model::{Backend, BackendId, Protocol, may_reach};

use hawser_nginx::quoted;

use super::reader::Reader;
use super::service::Service;
use super::slice::{Readiness, Slice};
use super::topology::Location;
use crate::engine::Waiting;

/// The inner `Err` is somebody's mistake, with its remedy. A Service that merely has no pods is not
/// a mistake.
pub fn translate(reader: &mut Reader, id: &BackendId) -> Result<Result<Backend, String>, Waiting> {
    let key = &id.service;
    let Some((service, slices)) = reader.service(key) else {
        if reader.options.assume_references {
            return Ok(Ok(Backend::default()));
        }
        return Ok(Err(format!("Service {key} does not exist; create it or correct the name")));
    };
    let is_udp = id.mode().protocol == Protocol::Udp;
    let (port, protocol) = (service.port(&id.port, is_udp), if is_udp { "UDP" } else { "TCP" });
    let no_port = || {
        Ok(Err(format!("Service {key} has no {protocol} port {}; name one that it lists", id.port)))
    };
    if let Some(name) = &service.external_name {
        // The port need not be listed in an ExternalName Service.
        let unlisted = || id.port.as_str().parse().ok().filter(|port| *port != 0);
        let Some(port) = port.map(|port| port.external_number()).or_else(unlisted) else {
            return no_port();
        };
        let servers = external(reader, name, port)?;
        return Ok(servers
            .map_err(|fault| format!("Service {key} has externalName {}, {fault}", quoted(name))));
    }
    let Some(port) = port else { return no_port() };
    if let Some(ip) = service.address.filter(|ip| id.mode().via_service_address && may_reach(*ip)) {
        return Ok(Ok(Backend::from_iter([SocketAddr::new(ip, port.number)])));
    }
    // A hash must lead to the same pod from every replica, wherever that runs.
    let anywhere = Location::default();
    let location = if id.mode().balance.is_hashed() { &anywhere } else { reader.location() };
    let backend = pods(service, &slices, &port.name, location);
    if backend.servers().is_empty() && slices.iter().any(|slice| slice.holds_names) {
        return Ok(Err(format!(
            "Service {key} has EndpointSlices of type FQDN, which are skipped; list addresses, or use \
             an ExternalName Service"
        )));
    }
    Ok(Ok(backend))
}

/// Ready pods, or else terminating ones that still serve. A dual-stack pod is listed in both
/// families, so only one is used.
fn pods(service: &Service, slices: &[&Slice], port_name: &str, location: &Location) -> Backend {
    let ranked = (slices.iter())
        .filter_map(|slice| Some((slice, slice.port(port_name)?)))
        .flat_map(|(slice, port)| slice.endpoints.iter().map(move |endpoint| (endpoint, port)))
        .filter(|(endpoint, _)| may_reach(endpoint.ip))
        .map(|(endpoint, port)| {
            let rank = (endpoint.readiness, endpoint.ip.is_ipv6() != service.prefers_ipv6);
            // The hints of a terminating pod are not kept current.
            let hints =
                endpoint.hints.as_deref().filter(|_| endpoint.readiness == Readiness::Ready);
            (rank, (SocketAddr::new(endpoint.ip, port), hints))
        });
    let (servers, hints): (Vec<_>, Vec<_>) = best(ranked.collect()).unzip();
    match location.near(&hints) {
        Some(near) => Backend::with_remote(servers.into_iter().zip(near.iter().map(|it| !it))),
        None => Backend::from_iter(servers),
    }
}

fn external(
    reader: &mut Reader,
    name: &str,
    port: u16,
) -> Result<Result<Backend, String>, Waiting> {
    if !reader.options.allow_external_names {
        return Ok(Err(
            "which --disable-svc-external-name forbids; use a Service with endpoints".to_owned()
        ));
    }
    let addresses = match name.trim_end_matches('.').parse() {
        Ok(literal) => vec![literal],
        Err(_) => match reader.addresses(name)? {
            Ok(addresses) => addresses.clone(),
            Err(cause) => {
                return Ok(Err(format!(
                    "which does not resolve ({cause}); correct the name or its DNS record"
                )));
            }
        },
    };
    if let Some(ip) = addresses.iter().find(|ip| !may_reach(**ip)) {
        return Ok(Err(format!(
            "which leads to {ip}, and loopback, link-local and metadata addresses are refused; name another host"
        )));
    }
    let ranked = addresses.iter().map(|ip| (ip.is_ipv6(), SocketAddr::new(*ip, port)));
    Ok(Ok(best(ranked.collect()).collect()))
}

/// The servers that share the lowest rank.
fn best<Rank: Ord + Copy, Server>(ranked: Vec<(Rank, Server)>) -> impl Iterator<Item = Server> {
    let best = ranked.iter().map(|(rank, _)| *rank).min();
    ranked.into_iter().filter(move |(rank, _)| Some(*rank) == best).map(|(_, server)| server)
}
