//! Where a request arrives: on Ingress's ports, or on one port of one Gateway.

use std::cmp::Reverse;

use anyhow::{Context, Result, anyhow};
use hawser_model::{HostTable, Model, QualifiedName, Request, SocketProtocol};
use hawser_translate::Translator;
use hawser_translate::gateway::ServedPort;

#[derive(Default)]
pub struct Entrance<'a> {
    /// `None` for Ingress's ports.
    pub port: Option<ServedPort<'a>>,
    /// The other Gateways that have routes for the request's host and port.
    pub others: Vec<&'a QualifiedName>,
}

impl Entrance<'_> {
    pub fn table(&self) -> HostTable {
        self.port.as_ref().map_or(HostTable::Ingress, |port| port.hosts)
    }
}

/// Unless a Gateway is `named`, whoever names the host most closely gets the request. Among equals
/// that is Ingress, if the URL has the usual port.
pub fn choose<'a>(
    model: &Model,
    translator: &'a Translator,
    named: Option<&str>,
    request: &Request,
) -> Result<Entrance<'a>> {
    let usual = if request.tls { 443 } else { 80 };
    let number = port_of(request).unwrap_or(usual);
    if let Some(named) = named {
        let port = of_gateway(translator, named, number, request.tls)?;
        return Ok(Entrance { port: Some(port), others: Vec::new() });
    }
    let closeness = |table: HostTable| {
        let (id, host) = model.host_for(table, &request.host())?;
        host.all_routes().any(|route| route.origin.is_some()).then(|| id.name.specificity())
    };
    let mut ports = Vec::from_iter(
        translator
            .gateways()
            .ports()
            .filter(|port| port.hosts != HostTable::Ingress && takes(port, number, request.tls)),
    );
    ports.sort_by_key(|port| Reverse(closeness(port.hosts)));
    let of_ingress = closeness(HostTable::Ingress);
    let is_chosen = ports.first().is_some_and(|best| match closeness(best.hosts) {
        None => of_ingress.is_none() && translator.ingresses().next().is_none(),
        of_gateway => of_gateway > of_ingress || number != usual,
    });
    let mut ports = ports.into_iter();
    let port = is_chosen.then(|| ports.next()).flatten();
    let others = ports.filter(|port| closeness(port.hosts).is_some());
    Ok(Entrance { port, others: others.map(|port| port.gateway).collect() })
}

fn port_of(request: &Request) -> Option<u16> {
    str::from_utf8(request.header("host")?).ok()?.rsplit_once(':')?.1.parse().ok()
}

fn takes(port: &ServedPort, number: u16, tls: bool) -> bool {
    port.port.number == number
        && match port.protocol {
            SocketProtocol::Http => !tls,
            SocketProtocol::Https | SocketProtocol::Tls => tls,
            SocketProtocol::Tcp => true,
            SocketProtocol::Udp => false,
        }
}

fn of_gateway<'a>(
    translator: &'a Translator,
    named: &str,
    of_url: u16,
    tls: bool,
) -> Result<ServedPort<'a>> {
    let parse = || match named.split_once(':') {
        Some((key, port)) => Some((key.parse().ok()?, port.parse().ok()?)),
        None => Some((named.parse().ok()?, of_url)),
    };
    let (key, number): (QualifiedName, u16) = parse().with_context(|| {
        format!("--gateway: {named:?} is no Gateway; write NAMESPACE/NAME[:PORT]")
    })?;
    let own = || translator.gateways().ports().filter(|port| *port.gateway == key);
    own().find(|port| takes(port, number, tls)).ok_or_else(|| {
        let all = Vec::from_iter(own().map(|it| format!("{} ({})", it.port.number, it.protocol.label())));
        let scheme = if tls { "HTTPS" } else { "HTTP" };
        match all.is_empty() {
            true => anyhow!("Gateway {key} is not served; check its name, its class and --gateway-controller-name"),
            false => anyhow!(
                "Gateway {key} has no listener for {scheme} on port {number}; ask for one of {}",
                all.join(", ")
            ),
        }
    })
}
