//! Turns a model into the files that HAProxy loads.

use std::error::Error;
use std::fmt::Write;

use hawser_model::Model;
use serde::Serialize;
use tera::{Context, Tera};

use crate::layout::certificates::{self, Listing};
use crate::layout::{self, backends, routes};
use crate::{Options, record};

const MAIN: &str = "haproxy.cfg.tera";

/// Each old worker holds a full copy of the configuration. The oldest is ended first.
const MAX_OLD_WORKERS: u32 = 8;

macro_rules! built_in {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!(concat!("../templates/", $name)))),*] };
}

pub struct Template(Tera);

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct TemplateError(String);

impl From<tera::Error> for TemplateError {
    fn from(error: tera::Error) -> Self {
        let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
        let text = causes.map(ToString::to_string).collect::<Vec<_>>().join(": ");
        Self(text.split_whitespace().collect::<Vec<_>>().join(" "))
    }
}

pub struct File {
    pub path: String,
    pub content: String,
}

/// What a template sees. Operators' templates use these names, so they never change.
#[derive(Serialize)]
struct Variables {
    threads: usize,
    max_connections: u64,
    max_buffered_uploads: u64,
    max_old_workers: u32,
    drain_timeout_ms: u64,
    addresses: &'static [Address],
    http_port: u16,
    https_port: u16,
    stopping: bool,
    records: bool,
    record_format: String,
    client_format: String,
    runtime_socket: &'static str,
    routes_map: &'static str,
    certificate_list: &'static str,
    backends: Vec<Backend>,
}

#[derive(Serialize)]
struct Address {
    ip: &'static str,
    options: &'static str,
}

#[derive(Serialize)]
struct Backend {
    name: String,
    profile: &'static str,
    servers: Vec<String>,
}

impl Template {
    /// An operator's own template replaces the main one, and may include the built-in parts.
    pub fn new(own: Option<&str>) -> Result<Self, TemplateError> {
        let templates = built_in![
            "haproxy.cfg.tera",
            "parts/backends.tera",
            "parts/defaults.tera",
            "parts/forwarding.tera",
            "parts/global.tera",
            "parts/listeners.tera",
            "parts/request-checks.tera",
            "parts/routing.tera",
        ];
        let mut tera = Tera::new();
        tera.add_raw_templates(
            templates.map(|(name, text)| (name, own.filter(|_| name == MAIN).unwrap_or(text))),
        )?;
        Ok(Self(tera))
    }

    pub fn render(
        &self,
        options: &Options,
        stopping: bool,
        model: &Model,
    ) -> Result<Vec<File>, TemplateError> {
        let context = Context::from_serialize(&variables(options, stopping, model))?;
        // HAProxy refuses a file whose last line is unfinished.
        let config = self.0.render(MAIN, &context)? + "\n";
        let mut files = vec![
            File { path: layout::CONFIG.to_owned(), content: config },
            File { path: routes::MAP.to_owned(), content: routes_map(model) },
            File { path: certificates::LIST.to_owned(), content: certificate_list(model) },
        ];
        let pem = |(id, certificate): (_, &std::sync::Arc<_>)| File {
            path: certificates::file(id),
            content: certificates::pem(certificate),
        };
        files.extend(model.certificates.iter().map(pem));
        Ok(files)
    }
}

fn variables(options: &Options, stopping: bool, model: &Model) -> Variables {
    const IPV4: Address = Address { ip: "0.0.0.0", options: "" };
    // One socket for both families would report IPv4 clients as `::ffff:a.b.c.d`.
    const IPV6: Address = Address { ip: "[::]", options: "v6only" };
    let backends = model.backends.iter().map(|(id, backend)| Backend {
        name: backends::name(id),
        profile: backends::PROFILE,
        servers: backend.servers().iter().map(backends::server_line).collect(),
    });
    Variables {
        threads: options.capacity.threads,
        max_connections: options.capacity.connections,
        max_buffered_uploads: options.capacity.buffered_uploads,
        max_old_workers: MAX_OLD_WORKERS,
        drain_timeout_ms: options.drain_timeout.as_millis().clamp(1, i32::MAX as u128) as u64,
        addresses: if options.ipv6 { &[IPV4, IPV6] } else { &[IPV4] },
        http_port: options.http_port,
        https_port: options.https_port,
        stopping,
        records: options.records,
        record_format: record::format(),
        client_format: record::client_format(),
        runtime_socket: layout::RUNTIME_SOCKET,
        routes_map: routes::MAP,
        certificate_list: certificates::LIST,
        backends: backends.collect(),
    }
}

fn routes_map(model: &Model) -> String {
    let mut text = String::new();
    for (key, value) in model.hosts.iter().flat_map(|(name, host)| routes::entries(name, host)) {
        let _ = writeln!(text, "{key} {value}");
    }
    text
}

fn certificate_list(model: &Model) -> String {
    let of_hosts = model.hosts.keys().filter_map(|name| Listing::of(model, name));
    [Listing::default_certificate()]
        .into_iter()
        .chain(of_hosts)
        .map(|line| format!("{line}\n"))
        .collect()
}
