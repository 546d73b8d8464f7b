//! Turns the ConfigMap's values into the model's settings.

use hawser_model::Settings;
use hawser_model::script::Status;
use hawser_model::settings::{
    AccessLog, Blocked, Compression, Forwarding, Hsts, Ocsp, Timeouts, Tls,
};
use hawser_nginx::catalogue::settings::*;
use hawser_nginx::catalogue::{Values, annotations as defaults};
use hawser_nginx::values::scalars;

use super::tracing;

pub fn settings(values: &Values) -> Settings {
    let default = Settings::default();
    let (header_limit, room) =
        values.get(LARGE_CLIENT_HEADER_BUFFERS).unwrap_or((default.header_limit, 0));
    let response_room = values.get(defaults::PROXY_BUFFER_SIZE).map_or(0, scalars::header_room);
    let compresses = values.is(USE_GZIP) || values.is(ENABLE_BROTLI);
    let status = |key: Option<Status>| key.unwrap_or(Status::UNAVAILABLE);
    Settings {
        body_limit: values.get(defaults::PROXY_BODY_SIZE).unwrap_or(default.body_limit),
        // The limit becomes a repetition in a pattern, and PCRE2 repeats at most 65,535 times.
        header_limit: header_limit.min(65_000),
        header_room: room.max(response_room).max(default.header_room),
        max_header_room: values
            .get(MAX_HEADER_BUFFER_SIZE)
            .map_or(default.max_header_room, scalars::header_room),
        timeouts: timeouts(values, default.timeouts),
        forwarding: forwarding(values),
        proxy_protocol: values
            .is(USE_PROXY_PROTOCOL)
            .then(|| values.get(PROXY_PROTOCOL_EXEMPT_CIDRS).unwrap_or_default()),
        tls: Tls {
            versions: values.get(SSL_PROTOCOLS).unwrap_or(default.tls.versions),
            ciphers: values.get(defaults::SSL_CIPHERS).unwrap_or_default(),
            prefer_server_ciphers: values.is(defaults::SSL_PREFER_SERVER_CIPHERS),
            http2: values.is(USE_HTTP2),
            reject_unknown_names: values.is(SSL_REJECT_HANDSHAKE),
            session_tickets: values.is(SSL_SESSION_TICKETS),
            session_lifetime: values
                .get(SSL_SESSION_TIMEOUT)
                .unwrap_or(default.tls.session_lifetime),
            ocsp: values.is(ENABLE_OCSP).then(|| Ocsp { allow_local: values.is(ALLOW_LOCAL_URLS) }),
        },
        hsts: values.is(HSTS).then(|| Hsts {
            max_age: values.get(HSTS_MAX_AGE).unwrap_or_default().as_secs() as u32,
            subdomains: values.is(HSTS_INCLUDE_SUBDOMAINS),
            preload: values.is(HSTS_PRELOAD),
        }),
        compression: compresses.then(|| Compression {
            min_bytes: values.get(GZIP_MIN_LENGTH).map_or(0, scalars::header_room),
            types: values.get(GZIP_TYPES).unwrap_or_default(),
        }),
        blocked: Blocked {
            networks: values.get(BLOCK_CIDRS).unwrap_or_default(),
            user_agents: values.get(BLOCK_USER_AGENTS).unwrap_or_default(),
            referers: values.get(BLOCK_REFERERS).unwrap_or_default(),
        },
        hidden_headers: values.get(HIDE_HEADERS).unwrap_or_default(),
        keep_server_header: values.is(ALLOW_BACKEND_SERVER_HEADER),
        allow_underscores: values.is(ENABLE_UNDERSCORES_IN_HEADERS),
        allow_odd_header_names: !values.is(IGNORE_INVALID_HEADERS),
        header_case: values.get(HEADER_CASE).flatten(),
        add_original_uri: values.is(PROXY_ADD_ORIGINAL_URI_HEADER),
        generate_request_id: values.is(GENERATE_REQUEST_ID),
        reuse_backend_connections: values.get(UPSTREAM_KEEPALIVE_CONNECTIONS) != Some(0),
        eject_failing_pods: values.is(EJECT_FAILING_PODS),
        https_redirect: values.get(HTTP_REDIRECT_CODE).unwrap_or(default.https_redirect),
        rate_limited: status(values.get(LIMIT_REQ_STATUS_CODE)),
        connection_limited: status(values.get(LIMIT_CONN_STATUS_CODE)),
        threads: values.get(WORKER_PROCESSES).flatten(),
        access_log: AccessLog {
            disabled: values.is(DISABLE_ACCESS_LOG),
            json: values.is(LOG_FORMAT_ESCAPE_JSON),
            ..values.get(LOG_FORMAT_UPSTREAM).unwrap_or_default()
        },
        tracing: tracing::settings(values),
    }
}

fn timeouts(values: &Values, default: Timeouts) -> Timeouts {
    Timeouts {
        connect: values.get(defaults::PROXY_CONNECT_TIMEOUT).unwrap_or(default.connect),
        backend: values
            .get(defaults::PROXY_READ_TIMEOUT)
            .max(values.own(defaults::PROXY_SEND_TIMEOUT))
            .unwrap_or(default.backend),
        request_headers: values.get(CLIENT_HEADER_TIMEOUT).unwrap_or(default.request_headers),
        client: values.get(CLIENT_BODY_TIMEOUT).unwrap_or(default.client),
        keep_alive: values.get(KEEP_ALIVE).unwrap_or(default.keep_alive),
        backend_keep_alive: values
            .get(UPSTREAM_KEEPALIVE_TIMEOUT)
            .unwrap_or(default.backend_keep_alive),
    }
}

/// A balancer that speaks the PROXY protocol passes on whatever headers a client sends. So behind
/// one, the default of believing everyone would let any client choose its own address.
pub fn lacks_trusted_proxies(values: &Values) -> bool {
    values.is(USE_FORWARDED_HEADERS)
        && values.is(USE_PROXY_PROTOCOL)
        && !values.has(PROXY_REAL_IP_CIDR)
}

fn forwarding(values: &Values) -> Forwarding {
    let trust_forwarded_headers =
        values.is(USE_FORWARDED_HEADERS) && !lacks_trusted_proxies(values);
    // `enable-real-ip` takes the client's address from the PROXY header, where there is one.
    let reads_header =
        trust_forwarded_headers || (values.is(ENABLE_REAL_IP) && !values.is(USE_PROXY_PROTOCOL));
    Forwarding {
        trusted: values.get(PROXY_REAL_IP_CIDR).unwrap_or_default(),
        client_header: values.get(FORWARDED_FOR_HEADER).filter(|_| reads_header),
        trust_forwarded_headers,
        append: values.is(USE_FORWARDED_HEADERS) && values.is(COMPUTE_FULL_FORWARDED_FOR),
    }
}

#[test]
fn the_tables_defaults_are_the_models() {
    assert_eq!(settings(&Values::default()), Settings::default());
}
