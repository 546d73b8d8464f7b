//! What the operator's ConfigMaps say.

pub mod log_format;
pub mod tcp;

use std::sync::Arc;

use hawser_model::script::{Edit, Part, Status, Step, Text};
use hawser_model::settings::{AccessLog, Blocked, Compression, Forwarding, Hsts, Timeouts, Tls};
use hawser_model::{HeaderName, QualifiedName, Settings, Shared};

use crate::cluster::{Reader, Waiting};
use crate::objects::ConfigMap;
use crate::problem::quoted;
use crate::snippet::Snippet;
use crate::table::settings::*;
use crate::table::{Entry, Key, Support, Trait, Values, annotations as defaults, nearest};
use crate::values::{Reference, scalars, variables};
use crate::{Reason, Subject};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Globals {
    /// The last good value of each key.
    pub values: Values,
    pub settings: Arc<Settings>,
    /// Header edits for every route.
    pub steps: Part,
    pub server: Snippet,
    pub location: Snippet,
    /// Whether other namespaces have the same say on a host as its owner.
    pub guests_count: bool,
    pub no_auth: Vec<String>,
    pub no_redirect: Vec<String>,
    /// False while something that protects has never had a good value.
    pub is_safe: bool,
}

impl Default for Globals {
    fn default() -> Self {
        Self::new(Values::default(), Vec::new(), true)
    }
}

impl Globals {
    fn new(values: Values, steps: Vec<Step>, is_safe: bool) -> Self {
        Self {
            settings: Arc::new(settings(&values)),
            steps: Shared::new(steps),
            server: values.get(SERVER_SNIPPET).unwrap_or_default(),
            location: values.get(LOCATION_SNIPPET).unwrap_or_default(),
            guests_count: values.is(ALLOW_CROSS_NAMESPACE_HOSTS),
            no_auth: values.get(NO_AUTH_LOCATIONS).unwrap_or_default(),
            no_redirect: values.get(NO_TLS_REDIRECT_LOCATIONS).unwrap_or_default(),
            values,
            is_safe,
        }
    }
}

pub fn keys() -> impl Iterator<Item = &'static Entry> {
    entries().chain(defaults::entries().filter(|entry| entry.has(Trait::Global)))
}

/// `before` is `None` until the ConfigMap has been read once.
pub fn translate(reader: &mut Reader, before: Option<&Globals>) -> Result<Globals, Waiting> {
    let Some(key) = &reader.options.config_map else { return Ok(Globals::default()) };
    let config_map = match reader.config_map(key)? {
        Ok(config_map) => config_map,
        Err(cause) => {
            let message = format!(
                "ConfigMap {key} {cause}, so the last settings stay, and a new pod stays unready; create it, even empty"
            );
            reader.problems.push(Subject::CommandLine.problem(
                Reason::InvalidSetting,
                "--configmap",
                message,
            ));
            return Ok(before.cloned().unwrap_or(Globals { is_safe: false, ..Globals::default() }));
        }
    };
    let (mut values, mut is_safe) = (Values::default(), true);
    for (name, raw) in config_map.data.iter().filter(|(_, raw)| !raw.trim().is_empty()) {
        let mut report =
            |reason, message| reader.problems.push(config_map.problem(reason, name, message));
        let Some(entry) = keys().find(|entry| entry.name == name) else {
            let hint = nearest(name, keys())
                .map(|meant| format!(", or write {meant} if you meant that"))
                .unwrap_or_default();
            report(
                Reason::IgnoredSetting,
                format!("Hawser has no such setting, so it has no effect; remove it{hint}"),
            );
            continue;
        };
        match (entry.check)(raw) {
            Ok(()) if entry.support != Support::Unsupported => {
                drop(values.0.insert(entry.name, raw.as_str().into()))
            }
            Ok(()) if scalars::boolean(raw) == Ok(false) => {}
            Ok(()) => report(
                Reason::IgnoredSetting,
                format!("it is not supported and has no effect; remove it. {}", entry.note),
            ),
            Err(remedy) => {
                let last = before.and_then(|before| before.values.0.get(entry.name));
                values.0.extend(last.map(|last| (entry.name, last.clone())));
                is_safe &= last.is_some() || !entry.has(Trait::Protects);
                let (reason, more) = match entry.has(Trait::Protects) {
                    true => (Reason::RouteClosed, " and a new pod stays unready"),
                    false => (Reason::InvalidSetting, ""),
                };
                report(
                    reason,
                    format!(
                        "{} cannot be used, so the last good value stays{more}: {remedy}",
                        quoted(raw)
                    ),
                );
            }
        }
    }
    let unknown =
        values.raw(&LOG_FORMAT_UPSTREAM).map(log_format::unknown_variables).unwrap_or_default();
    if !unknown.is_empty() {
        let message = format!(
            "these variables are not known and print as unset; remove them: {}",
            quoted(&unknown.join(", "))
        );
        reader.problems.push(config_map.problem(
            Reason::IgnoredSetting,
            LOG_FORMAT_UPSTREAM.0.name,
            message,
        ));
    }
    let mut steps =
        headers(reader, config_map, key, &values, ADD_HEADERS, Edit::SetResponseHeader)?;
    steps.extend(headers(
        reader,
        config_map,
        key,
        &values,
        PROXY_SET_HEADERS,
        Edit::SetRequestHeader,
    )?);
    Ok(Globals::new(values, steps, is_safe))
}

fn headers(
    reader: &mut Reader,
    main: &ConfigMap,
    main_key: &QualifiedName,
    values: &Values,
    setting: Key<Reference>,
    edit: fn(HeaderName, Text) -> Edit,
) -> Result<Vec<Step>, Waiting> {
    let setting_name = setting.0.name;
    let Some((namespace, name)) = values.get(setting) else { return Ok(Vec::new()) };
    let key = QualifiedName { namespace: namespace.unwrap_or(main_key.namespace.clone()), name };
    let mut steps = Vec::new();
    match reader.config_map(&key)? {
        Ok(headers) => {
            for (name, value) in &headers.data {
                match scalars::header_name(name)
                    .and_then(|name| Ok(edit(name, variables::line(value.trim(), &[])?)))
                {
                    Ok(edit) => steps.push(Step::always(edit)),
                    Err(remedy) => reader.problems.push(headers.problem(
                        Reason::InvalidSetting,
                        name,
                        format!("this header is left out: {remedy}"),
                    )),
                }
            }
        }
        Err(cause) => {
            let message =
                format!("ConfigMap {key} {cause}, so these headers are left out; create it");
            reader.problems.push(main.problem(Reason::InvalidSetting, setting_name, message));
        }
    }
    Ok(steps)
}

fn settings(values: &Values) -> Settings {
    let usual = Settings::default();
    let (header_limit, room) =
        values.get(LARGE_CLIENT_HEADER_BUFFERS).unwrap_or((usual.header_limit, 0));
    let response_room = values.get(defaults::PROXY_BUFFER_SIZE).map_or(0, scalars::header_room);
    let compresses = values.is(USE_GZIP) || values.is(ENABLE_BROTLI);
    let status = |key: Option<Status>| key.unwrap_or(Status::UNAVAILABLE);
    Settings {
        body_limit: values.get(defaults::PROXY_BODY_SIZE).unwrap_or(usual.body_limit),
        // PCRE2 counts no further.
        header_limit: header_limit.min(65_000),
        header_room: room.max(response_room).max(usual.header_room),
        most_header_room: values
            .get(MAX_HEADER_BUFFER_SIZE)
            .map_or(usual.most_header_room, scalars::header_room),
        timeouts: timeouts(values, usual.timeouts),
        forwarding: forwarding(values),
        proxy_protocol: values
            .is(USE_PROXY_PROTOCOL)
            .then(|| values.get(PROXY_PROTOCOL_EXEMPT_CIDRS).unwrap_or_default()),
        tls: Tls {
            versions: values.get(SSL_PROTOCOLS).unwrap_or(usual.tls.versions),
            ciphers: values.get(defaults::SSL_CIPHERS).unwrap_or_default(),
            prefer_server_ciphers: values.is(defaults::SSL_PREFER_SERVER_CIPHERS),
            http2: values.is(USE_HTTP2),
            reject_unknown_names: values.is(SSL_REJECT_HANDSHAKE),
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
        generate_request_id: values.is(GENERATE_REQUEST_ID),
        reuse_backend_connections: values.get(UPSTREAM_KEEPALIVE_CONNECTIONS) != Some(0),
        https_redirect: values.get(HTTP_REDIRECT_CODE).unwrap_or(usual.https_redirect),
        rate_limited: status(values.get(LIMIT_REQ_STATUS_CODE)),
        connection_limited: status(values.get(LIMIT_CONN_STATUS_CODE)),
        threads: values.get(WORKER_PROCESSES).flatten(),
        access_log: AccessLog {
            disabled: values.is(DISABLE_ACCESS_LOG),
            json: values.is(LOG_FORMAT_ESCAPE_JSON),
            ..values.get(LOG_FORMAT_UPSTREAM).unwrap_or_default()
        },
    }
}

fn timeouts(values: &Values, usual: Timeouts) -> Timeouts {
    Timeouts {
        connect: values.get(defaults::PROXY_CONNECT_TIMEOUT).unwrap_or(usual.connect),
        backend: values
            .get(defaults::PROXY_READ_TIMEOUT)
            .max(values.own(defaults::PROXY_SEND_TIMEOUT))
            .unwrap_or(usual.backend),
        request_headers: values.get(CLIENT_HEADER_TIMEOUT).unwrap_or(usual.request_headers),
        client: values.get(CLIENT_BODY_TIMEOUT).unwrap_or(usual.client),
        keep_alive: values.get(KEEP_ALIVE).unwrap_or(usual.keep_alive),
    }
}

fn forwarding(values: &Values) -> Forwarding {
    let believe_origin = values.is(USE_FORWARDED_HEADERS);
    // Behind the PROXY protocol the client is known, and may not name another.
    let reads_header =
        (believe_origin || values.is(ENABLE_REAL_IP)) && !values.is(USE_PROXY_PROTOCOL);
    Forwarding {
        trusted: values.get(PROXY_REAL_IP_CIDR).unwrap_or_default(),
        client_header: values.get(FORWARDED_FOR_HEADER).filter(|_| reads_header),
        believe_origin,
        append: believe_origin && values.is(COMPUTE_FULL_FORWARDED_FOR),
    }
}

#[test]
fn the_tables_defaults_are_the_models() {
    assert_eq!(settings(&Values::default()), Settings::default());
}
