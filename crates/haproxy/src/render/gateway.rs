//! What the templates see of Gateway API, and the files that only it needs.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::net::SocketAddr;

use hawser_model::policy::Access;
use hawser_model::{Model, Socket, SocketProtocol, settings};
use serde::Serialize;

use crate::encoding::File;
use crate::encoding::contract::{NameField, SocketField, converters};
use crate::encoding::gateway::{self, sockets};
use crate::http3::Http3Obstacle;
use crate::options::{GatewayOptions, Options};

#[derive(Serialize)]
pub struct Gateway {
    sockets: Vec<BoundSocket>,
    socket: BTreeMap<&'static str, String>,
    name: BTreeMap<&'static str, String>,
    forwarding: Forwarding,
    http3: bool,
    routes_map: &'static str,
    prefixes_map: &'static str,
    sockets_map: &'static str,
    script: &'static str,
}

#[derive(Serialize)]
struct BoundSocket {
    name: String,
    protocol: &'static str,
    /// Its addresses and options.
    bind: String,
    /// The same for QUIC, if it serves HTTP/3.
    quic_bind: Option<String>,
    certificate_list: String,
}

#[derive(Default, Serialize)]
pub struct Forwarding {
    client_header: Option<String>,
    believe_origin: bool,
    append: bool,
}

impl Forwarding {
    pub fn new(forwarding: &settings::Forwarding) -> Self {
        Self {
            client_header: forwarding.client_header.as_ref().map(ToString::to_string),
            believe_origin: forwarding.trust_forwarded_headers,
            append: forwarding.append,
        }
    }
}

impl Gateway {
    pub fn new(options: GatewayOptions, proxy: &Options, model: &Model) -> Self {
        let ipv6 = proxy.ipv6;
        let http3 = proxy.http3 && Http3Obstacle::on_gateways(options, &model.settings).is_none();
        let bound = |socket: Socket| {
            let port = socket.port;
            let addresses = match socket.address {
                Some(address) => SocketAddr::new(address, port).to_string(),
                None if ipv6 => format!("0.0.0.0:{port},[::]:{port} v6only"),
                None => format!("0.0.0.0:{port}"),
            };
            let quic_addresses = if ipv6 {
                format!("quic4@0.0.0.0:{port},quic6@[::]:{port} v6only")
            } else {
                format!("quic4@0.0.0.0:{port}")
            };
            let proxy = if options.proxy_protocol { " accept-proxy" } else { "" };
            BoundSocket {
                name: socket.to_string(),
                protocol: socket.protocol.label(),
                bind: format!("{addresses} name {socket}{proxy}"),
                quic_bind: (http3 && socket.can_serve_http3())
                    .then(|| format!("{quic_addresses} name {socket}")),
                certificate_list: sockets::certificate_list(&socket),
            }
        };
        // Whatever stands before Ingress's ports need not stand before a Gateway's, so the headers
        // are believed only from proxies that the operator has listed.
        let forwarding =
            Some(&model.settings.forwarding).filter(|it| it.trusted != Access::everyone());
        Self {
            sockets: sockets::bound(options.pools, model).into_iter().map(bound).collect(),
            socket: converters(SocketField::ALL.iter().map(|field| field.name())),
            name: converters(NameField::ALL.iter().map(|field| field.name())),
            forwarding: forwarding.map(Forwarding::new).unwrap_or_default(),
            http3,
            routes_map: gateway::ROUTES_MAP,
            prefixes_map: gateway::PREFIXES_MAP,
            sockets_map: gateway::SOCKETS_MAP,
            script: gateway::SCRIPT,
        }
    }

    /// How many descriptors the listeners take, with this many address families.
    pub fn descriptors(&self, families: usize) -> usize {
        const HANDOVER_SOCKETS: usize = 2;
        // A socket for TLS has two Unix sockets behind it.
        let behind = self.sockets.iter().filter(|it| it.protocol == SocketProtocol::Tls.label());
        let for_quic = self.sockets.iter().filter(|it| it.quic_bind.is_some());
        families * (self.sockets.len() + for_quic.count()) + 2 * behind.count() + HANDOVER_SOCKETS
    }
}

pub fn files(options: GatewayOptions, model: &Model) -> Result<Vec<File>, rcgen::Error> {
    let placeholder = sockets::placeholder()?;
    let mut files = Vec::new();
    for socket in sockets::bound(options.pools, model) {
        if socket.protocol.has_certificates() {
            let mut list = format!("{} *\n", placeholder.file);
            for line in
                model.listeners.gateways.get(&socket).iter().flat_map(|it| sockets::lines(it))
            {
                let _ = writeln!(list, "{line}");
            }
            files.push(File::new(&sockets::certificate_list(&socket), list));
        }
    }
    files.push(File::new(&placeholder.file, placeholder.pem));
    files.push(File::new(gateway::SCRIPT, include_str!("../../templates/gateway.lua").to_owned()));
    Ok(files)
}
