//! Translates nginx snippets into the same steps that annotations give. None of their text becomes
//! configuration, and one directive that is not understood refuses the whole snippet.

mod flow;
mod headers;
mod syntax;
#[cfg(test)]
mod tests;

use std::time::Duration;

use hawser_model::policy::{Access, PassedOn, Verdict};
use hawser_model::script::{Action, Step, Text};
use hawser_model::{HeaderName, IpNet, PathMatch, Pattern, UrlPath};

use crate::problem::quoted;
use crate::values::{network, scalars, variables};
use syntax::Directive;

pub const MAX_BYTES: usize = 32 << 10;

/// They only tune nginx. A final `*` stands for any ending.
const HARMLESS: [&str; 33] = [
    "access_log",
    "charset",
    "chunked_transfer_encoding",
    "client_body_buffer_size",
    "client_body_timeout",
    "client_header_timeout",
    "error_log",
    "etag",
    "grpc_socket_keepalive",
    "http2_*",
    "keepalive_*",
    "log_not_found",
    "proxy_buffering",
    "proxy_buffers",
    "proxy_busy_buffers_size",
    "proxy_headers_hash_*",
    "proxy_http_version",
    "proxy_ignore_client_abort",
    "proxy_ignore_headers",
    "proxy_max_temp_file_size",
    "proxy_pass_header",
    "proxy_request_buffering",
    "proxy_socket_keepalive",
    "proxy_ssl_session_reuse",
    "proxy_temp_file_write_size",
    "reset_timedout_connection",
    "rewrite_log",
    "send_timeout",
    "sendfile",
    "server_tokens",
    "tcp_nodelay",
    "tcp_nopush",
    "port_in_redirect",
];
/// Dropping these shows, but exposes nothing.
const DROPPED: [&str; 7] = [
    "sub_filter*",
    "proxy_cache*",
    "proxy_no_cache",
    "gzip*",
    "brotli*",
    "underscores_in_headers",
    "ignore_invalid_headers",
];
/// With `off` they ask for what happens anyway.
const OFF_ANYWAY: [&str; 6] = [
    "proxy_ssl_verify",
    "proxy_ssl_server_name",
    "proxy_redirect",
    "proxy_intercept_errors",
    "proxy_next_upstream",
    "modsecurity",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context {
    Server,
    Route,
    Auth,
    /// Within `location`.
    Location,
    /// Within `if`.
    Condition,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snippet {
    pub steps: Vec<Step>,
    /// The first that matches decides.
    pub access: Vec<(IpNet, Verdict)>,
    pub locations: Vec<Location>,
    /// For the question to an auth service, and from its answer.
    pub auth_headers: Vec<(HeaderName, Text)>,
    pub passed_on: Vec<PassedOn>,
    pub header_limit: Option<u32>,
    pub header_room: Option<u32>,
    pub body_limit: Option<u64>,
    pub idle_timeout: Option<Duration>,
    pub connect_timeout: Option<Duration>,
    pub unlogged: bool,
    /// The names that `set` assigns.
    pub variables: Vec<String>,
    /// Each as `line N: name`.
    pub dropped: Vec<String>,
}

/// A route of its own that only answers or denies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub place: Place,
    pub label: UrlPath,
    pub steps: Vec<Step>,
    pub access: Vec<(IpNet, Verdict)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    Exact(PathMatch),
    /// Competes with the other prefixes by length.
    Prefix(Pattern),
    /// Outranks every prefix.
    Pattern(Pattern),
}

/// `inherited` are variables that another snippet assigns. An `Err` names the line and the remedy.
pub fn translate(source: &str, context: Context, inherited: &[String]) -> Result<Snippet, String> {
    let directives = syntax::parse(source)?;
    let mut compiler = Compiler {
        own: inherited.to_vec(),
        from_auth: Vec::new(),
        patterns: 0,
        nested: 0,
        top: context,
        dropped: Vec::new(),
    };
    if context != Context::Auth {
        compiler.own.extend(variables::OF_ROUTE.map(str::to_owned));
    }
    let snippet = compiler.block(&directives, context)?;
    Ok(Snippet { variables: compiler.own, dropped: compiler.dropped, ..snippet })
}

struct Compiler {
    top: Context,
    own: Vec<String>,
    /// The variables of `auth_request_set`, with the header of the answer that each stands for.
    from_auth: Vec<(String, HeaderName)>,
    patterns: usize,
    /// How many locations within a route have become its first steps.
    nested: usize,
    dropped: Vec<String>,
}

/// An error that already names its line passes unchanged through the blocks around it.
enum Failure {
    Here(String),
    Within(String),
}

impl<T: Into<String>> From<T> for Failure {
    fn from(remedy: T) -> Self {
        Self::Here(remedy.into())
    }
}

impl Snippet {
    /// Whether ignoring it could expose something.
    pub fn protects(&self) -> bool {
        let mut actions = self.steps.iter().flat_map(|step| &step.actions);
        !self.access.is_empty()
            || !self.locations.is_empty()
            || actions.any(|action| matches!(action, Action::Flow(_)))
    }

    fn push(&mut self, action: impl Into<Action>) {
        self.steps.push(Step::always(action));
    }
}

impl Compiler {
    fn block(&mut self, directives: &[Directive], context: Context) -> Result<Snippet, String> {
        let mut snippet = Snippet::default();
        for directive in directives {
            self.directive(directive, context, &mut snippet).map_err(|failure| match failure {
                Failure::Here(remedy) => {
                    format!("line {}: {}: {remedy}", directive.line, quoted(&directive.name))
                }
                Failure::Within(message) => message,
            })?;
        }
        Ok(snippet)
    }

    fn directive(
        &mut self,
        directive: &Directive,
        context: Context,
        out: &mut Snippet,
    ) -> Result<(), Failure> {
        use Context::*;
        let (name, arguments) = (
            directive.name.as_str(),
            Vec::from_iter(directive.arguments.iter().map(String::as_str)),
        );
        let among = |all: &[&str]| {
            all.iter()
                .any(|it| it.strip_suffix('*').map_or(*it == name, |start| name.starts_with(start)))
        };
        match (name, arguments.as_slice(), &directive.block, context) {
            ("if", _, Some(block), Server | Route | Location) => {
                self.conditional(&arguments, block, out)?
            }
            ("location", _, Some(block), Server | Route) => {
                self.location(&arguments, block, out)?
            }
            (_, _, Some(_), _) => return Err(instead(name).into()),
            ("proxy_hide_header", [header], _, _) if header.eq_ignore_ascii_case("upgrade") => {}
            ("access_log", ["off"], _, Server | Route) => out.unlogged = true,
            _ if among(&HARMLESS) || (among(&OFF_ANYWAY) && arguments == ["off"]) => {}
            _ if among(&DROPPED) => {
                self.dropped.push(format!("line {}: {}", directive.line, quoted(name)))
            }
            ("proxy_pass_request_body", ["off"], _, Auth) => {}
            ("proxy_set_header" | "grpc_set_header", [name, value], _, Server | Route | Auth) => {
                self.request_header(name, value, context, out)?
            }
            (_, _, _, Auth) => {
                return Err(
                    "only proxy_set_header is understood in an auth snippet; remove it".into()
                );
            }
            ("allow" | "deny", [who], _, Server | Route | Location) => {
                let verdict = if name == "allow" { Verdict::Allow } else { Verdict::Deny };
                let networks =
                    if *who == "all" { Access::everyone().into() } else { vec![network(who)?] };
                out.access.extend(networks.into_iter().map(|network| (network, verdict)));
            }
            (_, [..], _, Server | Route) if limit(name, &arguments, out)? => {}
            _ if self.flow(name, &arguments, context, out)?
                || self.headers(name, &arguments, context, out)? => {}
            _ => return Err(instead(name).into()),
        }
        Ok(())
    }

    fn text(&self, raw: &str) -> Result<Text, String> {
        variables::text(raw, &Vec::from_iter(self.own.iter().map(String::as_str)))
    }
}

/// Returns whether it was one of these directives.
fn limit(name: &str, arguments: &[&str], out: &mut Snippet) -> Result<bool, String> {
    match (name, arguments) {
        ("client_header_buffer_size", [size]) => {
            let size = Some(scalars::header_room(scalars::size(size)?));
            (out.header_limit, out.header_room) =
                (out.header_limit.max(size), out.header_room.max(size));
        }
        ("large_client_header_buffers", [_, _]) => {
            let (each, all) = scalars::buffers(&arguments.join(" "))?;
            (out.header_limit, out.header_room) =
                (out.header_limit.max(Some(each)), out.header_room.max(Some(all)));
        }
        ("proxy_buffer_size" | "grpc_buffer_size", [size]) => {
            out.header_room = out.header_room.max(Some(scalars::header_room(scalars::size(size)?)))
        }
        ("client_max_body_size", [size]) => out.body_limit = Some(scalars::size(size)?),
        (
            "proxy_read_timeout" | "proxy_send_timeout" | "grpc_read_timeout" | "grpc_send_timeout",
            [time],
        ) => {
            out.idle_timeout = out.idle_timeout.max(Some(scalars::timeout(time)?));
        }
        ("proxy_connect_timeout" | "grpc_connect_timeout", [time]) => {
            out.connect_timeout = Some(scalars::timeout(time)?)
        }
        _ => return Ok(false),
    }
    Ok(true)
}

fn instead(name: &str) -> &'static str {
    match name {
        "proxy_pass" | "grpc_pass" => {
            "it is not supported; add a rule for a Service, of type ExternalName if it is outside the cluster"
        }
        "limit_except" => {
            "it is not supported; use if ($request_method !~ ^(GET|HEAD)$) { return 403; }"
        }
        "auth_request" => "it is not supported; use the annotation auth-url",
        "auth_basic" | "auth_basic_user_file" => {
            "it is not supported; use the annotations auth-type and auth-secret"
        }
        "error_page" | "proxy_intercept_errors" => {
            "it is not supported; use the annotation custom-http-errors"
        }
        "limit_req" | "limit_conn" => {
            "it is not supported; use the annotations limit-rps and limit-connections"
        }
        "proxy_redirect" => {
            "it is not supported; use the annotations proxy-redirect-from and proxy-redirect-to"
        }
        "proxy_cookie_path" | "proxy_cookie_domain" => {
            "it is not supported; use the annotations proxy-cookie-path and proxy-cookie-domain"
        }
        "satisfy" => "it is not supported; use the annotation satisfy",
        "set_real_ip_from" | "real_ip_header" | "real_ip_recursive" => {
            "it is not supported; use enable-real-ip and proxy-real-ip-cidr in the ConfigMap"
        }
        _ if name.starts_with("proxy_ssl_") => {
            "it is not supported; use the annotations proxy-ssl-*"
        }
        _ if name.contains("_by_lua") => {
            "Lua is not supported; move this logic to the application, or to a service behind auth-url"
        }
        _ => {
            "it is not understood here, or not with these arguments; use an annotation or a directive that the manual lists"
        }
    }
}
