use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hawser_model::{BackendId, CertificateId, Settings, Staple};

use crate::encoding::certificates::{self, ListedLine, StoredPem};
use crate::encoding::servers::{Role, Server};
use crate::encoding::{TICKET_KEYS, backends};

/// Prints without its payload, which may hold a private key.
#[derive(Clone, PartialEq, Eq)]
pub struct Command {
    line: String,
    payload: Option<String>,
    /// A last word of the line that must never be logged.
    secret: Option<String>,
    success: Success,
}

/// Replies are prose without a status code, so each command knows what its success looks like.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Success {
    Silence,
    Says(&'static str),
}

impl Command {
    fn silent(line: String) -> Self {
        Self { line, payload: None, secret: None, success: Success::Silence }
    }

    fn says(words: &'static str, line: String) -> Self {
        Self { line, payload: None, secret: None, success: Success::Says(words) }
    }

    /// Keeps the connection open between commands, without a prompt.
    pub(super) fn open_session() -> Self {
        Self::silent("prompt i".to_owned())
    }

    pub(super) fn allow_experimental() -> Self {
        Self::silent("experimental-mode on".to_owned())
    }

    pub(super) fn show_info() -> Self {
        Self::says("Pid:", "show info".to_owned())
    }

    pub fn set_stopping() -> Self {
        Self::silent("set var proc.stopping bool(true)".to_owned())
    }

    pub fn set_request_share(requests: u64) -> Self {
        Self::silent(format!("set var proc.request_share int({requests})"))
    }

    /// Lists the namespaces that have more than this many requests open.
    pub(super) fn show_namespaces(above: u64) -> Self {
        Self::says("# table", format!("show table hawser-namespaces data.conn_cur gt {above}"))
    }

    pub fn add_ticket_key(key: String) -> Self {
        Self {
            secret: Some(key),
            ..Self::says("updated", format!("set ssl tls-key {TICKET_KEYS}"))
        }
    }

    pub fn add_entry(map: &str, key: &str, value: &str) -> Self {
        Self::silent(format!("add map {map} {} {}", word(key), word(value)))
    }

    /// A second `add map` would succeed, and leave the older entry winning.
    pub fn set_entry(map: &str, key: &str, value: &str) -> Self {
        Self::silent(format!("set map {map} {} {}", word(key), word(value)))
    }

    pub fn delete_entry(map: &str, key: &str) -> Self {
        Self::silent(format!("del map {map} {}", word(key)))
    }

    pub fn add_backend(id: &BackendId) -> Self {
        Self::says(
            "New backend registered",
            format!("add backend {} from {}", backends::name(id), backends::profile(id)),
        )
    }

    pub fn publish_backend(id: &BackendId) -> Self {
        Self::says("Backend published", format!("publish backend {}", backends::name(id)))
    }

    pub fn unpublish_backend(id: &BackendId) -> Self {
        Self::says("Backend unpublished", format!("unpublish backend {}", backends::name(id)))
    }

    pub fn delete_backend(id: &BackendId) -> Self {
        Self::says("Backend deleted", format!("del backend {}", backends::name(id)))
    }

    pub(super) fn show_backend(id: &BackendId) -> Self {
        Self::says(",BACKEND,", format!("show stat {} 2 -1", backends::name(id)))
    }

    pub fn add_server(id: &BackendId, server: &Server, settings: &Settings) -> Self {
        let line = format!("add server {}/{}", backends::name(id), server.line(id, settings));
        Self::says("New server registered", line)
    }

    pub fn enable_server(id: &BackendId, server: &Server) -> impl Iterator<Item = Self> {
        let path = server_path(id, server);
        let probes = (server.role == Role::Watched).then(|| format!("enable health {path}"));
        probes.into_iter().chain([format!("enable server {path}")]).map(Self::silent)
    }

    pub(super) fn show_servers(id: &BackendId) -> Self {
        Self::says("# be_id", format!("show servers state {}", backends::name(id)))
    }

    /// Requests in progress go on.
    pub fn disable_server(id: &BackendId, server: &Server) -> Self {
        Self::silent(format!("disable server {}", server_path(id, server)))
    }

    /// Refused while the server has a request.
    pub fn delete_server(id: &BackendId, server: &Server) -> Self {
        Self::says("Server deleted", format!("del server {}", server_path(id, server)))
    }

    /// The commands that fill an entry of a store, after making it if it is new.
    pub(super) fn store(stored: &StoredPem, is_new: bool) -> Vec<Self> {
        let StoredPem { kind, file, pem } = stored;
        let new = Self::says(
            if *kind == "cert" { "New empty" } else { " created" },
            format!("new ssl {kind} {file}"),
        );
        // HAProxy writes "Transaction" for certificates, and "transaction" for authorities and
        // revocation lists.
        let set = Self::says("ransaction created", format!("set ssl {kind} {file}"));
        let commit = Self::says("Success!", format!("commit ssl {kind} {file}"));
        is_new
            .then_some(new)
            .into_iter()
            .chain([Self { payload: Some(pem.clone()), ..set }, commit])
            .collect()
    }

    /// `set ssl ocsp-response` would be cheaper. But it leaves the old response in the store, from
    /// where the next line of a certificate list would bring it back.
    pub(super) fn staple(file: &str, staple: &Staple) -> [Self; 2] {
        let line = format!("set ssl cert {}", certificates::staple_file(file));
        let payload = Some(STANDARD.encode(&staple.der) + "\n");
        [
            Self { payload, ..Self::says("ransaction created", line) },
            Self::says("Success!", format!("commit ssl cert {file}")),
        ]
    }

    pub(super) fn abort_storing(kind: &str, file: &str) -> Self {
        Self::says("aborted", format!("abort ssl {kind} {file}"))
    }

    /// Refused while a listener or a server uses it.
    pub fn delete_stored(kind: &str, file: &str) -> Self {
        Self::says("deleted!", format!("del ssl {kind} {file}"))
    }

    pub fn delete_certificate(id: &CertificateId) -> Self {
        Self::delete_stored("cert", &certificates::file(id))
    }

    pub fn add_crt_list_line(list: &str, line: &ListedLine) -> Self {
        let command = Self::says("Success!", format!("add ssl crt-list {list}"));
        Self { payload: Some(format!("{line}\n")), ..command }
    }

    /// The line's number is needed when the certificate has several.
    pub(super) fn delete_crt_list_line(list: &str, file: &str, number: Option<u32>) -> Self {
        let number = number.map(|number| format!(":{number}")).unwrap_or_default();
        Self::says("deleted in crtlist", format!("del ssl crt-list {list} {file}{number}"))
    }

    pub(super) fn show_crt_list(list: &str) -> Self {
        Self::says("# ", format!("show ssl crt-list -n {list}"))
    }

    pub(super) fn write_to(&self, wire: &mut String) {
        wire.push_str(&self.line);
        if let Some(secret) = &self.secret {
            wire.push(' ');
            wire.push_str(secret);
        }
        if let Some(payload) = &self.payload {
            wire.push_str(" <<\n");
            wire.push_str(payload);
        }
        wire.push('\n');
    }

    /// HAProxy refuses such a command while another connection reads or changes certificates.
    pub(super) fn needs_certificate_lock(&self) -> bool {
        self.line.split(' ').nth(1) == Some("ssl")
    }

    pub(super) fn accepts(&self, reply: &str) -> bool {
        match self.success {
            Success::Silence => reply.is_empty(),
            Success::Says(words) => reply.contains(words),
        }
    }
}

impl fmt::Debug for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.line)
    }
}

fn server_path(id: &BackendId, server: &Server) -> String {
    format!("{}/{}", backends::name(id), server.name())
}

/// `;` would start a new command, and `/a;b` is a legal path.
fn word(text: &str) -> String {
    text.replace('\\', "\\\\").replace(';', "\\;").replace(' ', "\\ ")
}
