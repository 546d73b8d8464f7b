//! What a template sees. Operators' templates use these names, so they never change.
//! `templates/README.md` explains each.

use std::collections::{BTreeMap, BTreeSet};

use hawser_model::script::Status;
use hawser_model::settings::{self, Hsts};
use hawser_model::{Balance, CertificateId, Model, Request, Retry, TlsVersion};
use serde::Serialize;

use super::context::{LoadContext, header_room};
use super::gateway::{Forwarding, Gateway};
use super::origin_headers::{OriginHeaders, TLS_PORT};
use super::sizing::{RESERVED_BYTES, Sizing};
use super::tracing::Tracing;
use super::{header_case, log_details};
use crate::capacity::Capacity;
use crate::encoding::contract::{HandshakeField, HopField, ParamValue, RouteField, converters};
use crate::encoding::policies::{self, milliseconds};
use crate::encoding::servers::{Role, Server, probe_spread_ms};
use crate::encoding::{self, backends, certificates, effects, ranges, routes};
use crate::http3::Http3Obstacle;
use crate::options::Options;
use crate::request_log;

/// Each old worker holds a full copy of the configuration. The oldest is ended first.
const MAX_OLD_WORKERS: u32 = 8;
/// A `Connection` header may have this many options. Each costs three rules.
const MAX_CONNECTION_OPTIONS: u32 = 6;
/// What a client gets to send its headers, and to use an idle connection, while clients are crowded.
const SHORT_REQUEST_TIMEOUT_MS: u32 = 5000;
const SHORT_KEEP_ALIVE_MS: u32 = 2000;

pub const LISTS: Lists = Lists {
    trusted: "maps/trusted.acl",
    direct: "maps/direct.acl",
    blocked_networks: "maps/blocked-networks.acl",
    blocked_agents: "maps/blocked-agents.acl",
    blocked_referers: "maps/blocked-referers.acl",
};

#[derive(Serialize)]
pub struct Variables {
    threads: usize,
    max_connections: u64,
    max_client_connections: u64,
    crowded_connections: u64,
    real_descriptors_percent: u64,
    probe_spread_ms: usize,
    max_buffers: Option<u64>,
    request_share: u64,
    max_connection_options: u32,
    max_guarded_path_bytes: usize,
    no_body_limit: u64,
    list_headers: BTreeSet<String>,
    value: BTreeMap<&'static str, &'static str>,
    hop: BTreeMap<&'static str, String>,
    hop_format: String,
    sent_format: String,
    facts_format: String,
    context_format: String,
    max_wildcard_depth: usize,
    upstream_format: &'static str,
    handed_over_mark: &'static str,
    handshake: BTreeMap<&'static str, String>,
    handshake_format: String,
    max_buffered_uploads: u64,
    max_old_workers: u32,
    max_payload_bytes: usize,
    buffer_bytes: u32,
    reserved_bytes: u32,
    drain_timeout_ms: u32,
    close_spread_ms: Option<u32>,
    addresses: &'static [Address],
    http_port: u16,
    https_port: u16,
    passthrough: bool,
    http3: bool,
    tcp_listeners: Vec<TcpListener>,
    gateway: Option<Gateway>,
    on_gateway: bool,
    serves_gateway_routes: bool,
    listener_port: String,
    origin_headers: OriginHeaders,
    stopping: bool,
    records: bool,
    record_format: String,
    client_format: String,
    log_details: Vec<log_details::Rule>,
    tracing: Option<Tracing>,
    #[serde(flatten)]
    files: Files,
    #[serde(flatten)]
    settings: Settings,
    route: BTreeMap<&'static str, String>,
    constant_effects: Vec<&'static str>,
    statuses: Vec<StatusRule>,
    profiles: Vec<Profile>,
    backends: Vec<Backend>,
}

#[derive(Serialize)]
struct Files {
    runtime_socket: &'static str,
    agent_socket: &'static str,
    exit_socket: &'static str,
    tls_socket: &'static str,
    relay_socket: &'static str,
    handover_socket: &'static str,
    handover_tls_socket: &'static str,
    peers_socket: &'static str,
    default_certificate: String,
    unlisted_certificates: Vec<String>,
    agent_config: &'static str,
    routes_map: &'static str,
    policies_map: &'static str,
    ranges_map: &'static str,
    shortcuts_map: &'static str,
    passthrough_map: &'static str,
    tcp_map: &'static str,
    wildcards_map: &'static str,
    pattern_maps: Vec<String>,
    certificate_list: &'static str,
    lists: Lists,
}

#[derive(Serialize)]
pub struct Lists {
    pub trusted: &'static str,
    pub direct: &'static str,
    pub blocked_networks: &'static str,
    pub blocked_agents: &'static str,
    pub blocked_referers: &'static str,
}

#[derive(Serialize)]
struct Settings {
    body_limit: u64,
    header_limit: u32,
    timeouts: Timeouts,
    forwarding: Forwarding,
    proxy_protocol: bool,
    tls: Tls,
    hsts: Option<String>,
    compression: Option<Compression>,
    blocks: bool,
    hidden_headers: Vec<String>,
    keep_server_header: bool,
    allow_underscores: bool,
    allow_odd_header_names: bool,
    header_case: Vec<String>,
    add_original_uri: bool,
    generate_request_id: bool,
    reuse_backend_connections: bool,
    https_redirect: u16,
    rate_limited: u16,
    connection_limited: u16,
}

/// In milliseconds.
#[derive(Serialize)]
struct Timeouts {
    connect: u32,
    backend: u32,
    request_headers: u32,
    client: u32,
    keep_alive: u32,
}

#[derive(Serialize)]
struct Tls {
    oldest: String,
    newest: String,
    ciphers: String,
    prefer_server_ciphers: bool,
    http2: bool,
    tickets: bool,
    session_seconds: u64,
    ocsp: bool,
    bind_options: String,
    quic_bind_options: String,
}

#[derive(Serialize)]
struct Compression {
    min_bytes: u32,
    types: Vec<String>,
}

#[derive(Serialize)]
struct Address {
    ip: &'static str,
    options: &'static str,
    quic: &'static str,
}

#[derive(Serialize)]
struct TcpListener {
    port: u16,
    expect_proxy_header: bool,
}

#[derive(Serialize)]
struct StatusRule {
    code: u16,
    has_body: bool,
}

#[derive(Serialize)]
struct Profile {
    name: String,
    balance: &'static str,
    hashed: bool,
    sticky: bool,
    retries: u8,
    retry_on: String,
    resends: bool,
}

#[derive(Serialize)]
struct Backend {
    name: String,
    profile: String,
    servers: Vec<String>,
}

impl Variables {
    pub fn new(options: &Options, context: LoadContext, model: &Model) -> Self {
        const IPV4: Address = Address { ip: "0.0.0.0", options: "", quic: "quic4" };
        // One socket for both families would report IPv4 clients as `::ffff:a.b.c.d`.
        const IPV6: Address = Address { ip: "[::]", options: "v6only", quic: "quic6" };
        let backends = model.backends.iter().map(|(id, backend)| Backend {
            name: backends::name(id),
            profile: backends::profile(id),
            servers: Server::all(id, backend, &model.settings)
                .map(|server| server.line(id, &model.settings))
                .collect(),
        });
        let listeners = (model.listeners.tcp.iter()).map(|(port, service)| TcpListener {
            port: *port,
            expect_proxy_header: service.expect_proxy_header,
        });
        let statuses = Status::all()
            .map(Status::code)
            .map(|code| StatusRule { code, has_body: ![204, 304].contains(&code) });
        let room = header_room(model, model.hosts.values(), context.header_room);
        let sizing = Sizing::new(&options.capacity, model, room);
        let addresses: &[Address] = if options.ipv6 { &[IPV4, IPV6] } else { &[IPV4] };
        let threads = model.settings.threads.map_or(options.capacity.threads, usize::from);
        let gateway = options.gateway.map(|it| Gateway::new(it, options, model));
        let http3 = options.http3 && Http3Obstacle::on_ingress(&model.settings).is_none();
        let listening_sockets = addresses.len() * (model.listeners.tcp.len() + usize::from(http3))
            + gateway.as_ref().map_or(0, |it| it.descriptors(addresses.len()));
        let of_gateways = || Retry::all_for_gateways().filter(|_| options.gateway.is_some());
        let max_connections = options.capacity.connections_beside(threads, listening_sockets);
        let max_client_connections = Sizing::client_connections(max_connections);
        let servers =
            model.backends.iter().flat_map(|(id, it)| Server::all(id, it, &model.settings));
        let probes = servers.filter(|server| server.role == Role::Watched).count();
        let logged_headers = model.settings.access_log.headers.iter().map(ToString::to_string);
        let mut settings = Settings::new(&model.settings);
        if context.short_timeouts {
            let timeouts = &mut settings.timeouts;
            timeouts.request_headers = timeouts.request_headers.min(SHORT_REQUEST_TIMEOUT_MS);
            timeouts.keep_alive = timeouts.keep_alive.min(SHORT_KEEP_ALIVE_MS);
        }
        Self {
            threads,
            max_connections,
            max_client_connections,
            crowded_connections: max_client_connections / 5 * 4,
            real_descriptors_percent: Capacity::real_descriptors_percent(max_connections, probes),
            probe_spread_ms: probe_spread_ms(probes),
            max_buffers: sizing.max_buffers(),
            request_share: Sizing::request_share(sizing.room_for_requests(0, 0)),
            max_connection_options: MAX_CONNECTION_OPTIONS,
            max_guarded_path_bytes: routes::MAX_GUARDED_PATH_BYTES,
            no_body_limit: policies::body_limit(0),
            list_headers: logged_headers.chain(["x-forwarded-for".to_owned()]).collect(),
            value: ParamValue::ALL.iter().map(|value| (value.name(), value.name())).collect(),
            hop: converters(HopField::ALL.iter().map(|field| field.name())),
            hop_format: Vec::from_iter(HopField::ALL.iter().map(|field| field.format())).join("|"),
            sent_format: Vec::from_iter(
                Request::SET_BY_PROXY.map(|name| format!("%[req.fhdr({name})]")),
            )
            .join("\\r"),
            facts_format: crate::spoe::facts_format(),
            context_format: crate::spoe::Context::format(),
            max_wildcard_depth: Model::MAX_WILDCARD_DEPTH,
            upstream_format: request_log::UPSTREAM_FORMAT,
            handed_over_mark: request_log::HANDED_OVER,
            handshake: converters(HandshakeField::ALL.iter().map(|field| field.name())),
            handshake_format: Vec::from_iter(
                HandshakeField::ALL.iter().map(|field| field.format()),
            )
            .join("|"),
            max_buffered_uploads: options.capacity.buffered_uploads,
            max_old_workers: MAX_OLD_WORKERS,
            max_payload_bytes: encoding::MAX_PAYLOAD_BYTES,
            buffer_bytes: sizing.buffer_bytes,
            reserved_bytes: RESERVED_BYTES,
            drain_timeout_ms: milliseconds(options.drain_timeout).max(1),
            // The last clients that are told to leave have the rest of the time to finish.
            close_spread_ms: options.http3.then(|| milliseconds(options.drain_timeout) / 4 * 3),
            addresses,
            http_port: model.listeners.http.port,
            https_port: model.listeners.https.port,
            passthrough: options.passthrough,
            http3,
            tcp_listeners: listeners.collect(),
            gateway,
            on_gateway: false,
            serves_gateway_routes: options.gateway.is_some_and(|it| it.shares_ports),
            listener_port: format!("ssl_fc,iif({TLS_PORT},{})", model.listeners.http.port),
            origin_headers: OriginHeaders::new(model.listeners.http.port),
            stopping: context.stopping,
            records: options.records || model.settings.tracing.is_some(),
            record_format: request_log::format(&model.settings),
            client_format: request_log::client_format(&model.settings.access_log.headers),
            log_details: if options.records { log_details::rules(model) } else { Vec::new() },
            tracing: model.settings.tracing.as_ref().map(Tracing::new),
            files: Files::new(model),
            settings,
            route: route_fields(),
            constant_effects: effects::CONSTANT_EFFECTS.map(|variable| variable.name()).into(),
            statuses: statuses.collect(),
            profiles: Balance::ALL
                .into_iter()
                .flat_map(|balance| {
                    Retry::all().chain(of_gateways()).map(move |retry| Profile::new(balance, retry))
                })
                .collect(),
            backends: backends.collect(),
        }
    }
}

impl Files {
    fn new(model: &Model) -> Self {
        Self {
            runtime_socket: encoding::RUNTIME_SOCKET,
            agent_socket: encoding::AGENT_SOCKET,
            exit_socket: encoding::EXIT_SOCKET,
            tls_socket: encoding::TLS_SOCKET,
            relay_socket: encoding::RELAY_SOCKET,
            handover_socket: encoding::HANDOVER_SOCKET,
            handover_tls_socket: encoding::HANDOVER_TLS_SOCKET,
            peers_socket: encoding::PEERS_SOCKET,
            default_certificate: certificates::file(&CertificateId::Default),
            agent_config: encoding::AGENT_CONFIG,
            routes_map: routes::MAP,
            policies_map: policies::MAP,
            ranges_map: ranges::MAP,
            shortcuts_map: encoding::shortcuts::MAP,
            passthrough_map: routes::PASSTHROUGH_MAP,
            tcp_map: routes::TCP_MAP,
            wildcards_map: routes::WILDCARDS_MAP,
            pattern_maps: (0..routes::SHARDS).map(routes::pattern_map).collect(),
            unlisted_certificates: certificates::unlisted_files(model),
            certificate_list: certificates::LIST,
            lists: LISTS,
        }
    }
}

impl Settings {
    fn new(settings: &hawser_model::Settings) -> Self {
        let (timeouts, forwarding) = (settings.timeouts, &settings.forwarding);
        Self {
            body_limit: policies::body_limit(settings.body_limit),
            header_limit: settings.header_limit,
            timeouts: Timeouts {
                connect: milliseconds(timeouts.connect),
                backend: milliseconds(timeouts.backend),
                request_headers: milliseconds(timeouts.request_headers),
                client: milliseconds(timeouts.client),
                keep_alive: milliseconds(timeouts.keep_alive),
            },
            forwarding: Forwarding::new(forwarding),
            proxy_protocol: settings.proxy_protocol.is_some(),
            tls: Tls::new(&settings.tls),
            hsts: settings.hsts.map(|Hsts { max_age, subdomains, preload }| {
                let subdomains = if subdomains { "; includeSubDomains" } else { "" };
                format!("max-age={max_age}{subdomains}{}", if preload { "; preload" } else { "" })
            }),
            compression: settings.compression.as_ref().map(|compression| Compression {
                min_bytes: compression.min_bytes,
                types: compression.types.iter().map(|it| it.as_str().to_owned()).collect(),
            }),
            blocks: settings.blocked != settings::Blocked::default(),
            hidden_headers: settings.hidden_headers.iter().map(ToString::to_string).collect(),
            keep_server_header: settings.keep_server_header,
            allow_underscores: settings.allow_underscores,
            allow_odd_header_names: settings.allow_odd_header_names,
            header_case: (settings.header_case.as_deref().map(header_case::spellings))
                .unwrap_or_default(),
            add_original_uri: settings.add_original_uri,
            generate_request_id: settings.generate_request_id,
            reuse_backend_connections: settings.reuse_backend_connections,
            https_redirect: settings.https_redirect.code(),
            rate_limited: settings.rate_limited.code(),
            connection_limited: settings.connection_limited.code(),
        }
    }
}

impl Tls {
    fn new(tls: &settings::Tls) -> Self {
        let (oldest, newest) = tls.versions;
        // OpenSSL 3 refuses the signatures that older versions need at any higher level.
        let level = if oldest < TlsVersion::V1_2 { ":@SECLEVEL=0" } else { "" };
        let keys = if tls.session_tickets {
            format!(" tls-ticket-keys {}", encoding::TICKET_KEYS)
        } else {
            String::new()
        };
        let alpn = if tls.http2 { "h2,http/1.1" } else { "http/1.1" };
        let strict = if tls.reject_unknown_names { " strict-sni" } else { "" };
        let bind_options = |alpn| {
            format!(
                "ssl crt-list {} alpn {alpn} ca-ignore-err all crt-ignore-err all{strict}{keys}",
                certificates::LIST
            )
        };
        Self {
            oldest: oldest.to_string(),
            newest: newest.to_string(),
            ciphers: format!("{}{level}", tls.ciphers),
            prefer_server_ciphers: tls.prefer_server_ciphers,
            http2: tls.http2,
            tickets: tls.session_tickets,
            ocsp: tls.ocsp.is_some(),
            session_seconds: tls.session_lifetime.as_secs().clamp(1, i32::MAX as u64),
            bind_options: bind_options(alpn),
            quic_bind_options: bind_options("h3"),
        }
    }
}

impl Profile {
    fn new(balance: Balance, retry: Retry) -> Self {
        Self {
            name: backends::http_profile(balance, retry),
            balance: match balance {
                Balance::RoundRobin | Balance::Cookie => "roundrobin",
                Balance::LeastBusy => "leastconn",
                Balance::Hash | Balance::SharedCookie => "hash var(txn.hash)",
            },
            hashed: balance.is_hashed(),
            sticky: balance.is_sticky(),
            retries: retry.tries() - 1,
            retry_on: backends::retry_on(retry.on()),
            resends: retry.tries() > 1,
        }
    }
}

/// For each field of a route's value, the converter that picks it.
fn route_fields() -> BTreeMap<&'static str, String> {
    let converter = |field: RouteField| match field {
        // The rewritten path comes last, and its groups may hold a `|`.
        RouteField::Rewrite => format!("field({},|,0)", field.position()),
        _ => format!("field({},|)", field.position()),
    };
    let before_rewrite = format!("field(1,|,{})", RouteField::Rewrite.position() - 1);
    let fields = RouteField::ALL.iter().map(|field| (field.name(), converter(*field)));
    fields.chain([("without_rewrite", before_rewrite)]).collect()
}
