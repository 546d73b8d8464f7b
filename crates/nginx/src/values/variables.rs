//! nginx's variables, as far as they are known here.

use hawser_model::Fact;
use hawser_model::script::{Piece, Text, Variable};

use crate::names::is_listed;
use crate::quoted;

/// The variables to which each route gives its own values.
pub const ROUTE_VARIABLES: [&str; 6] = [
    "namespace",
    "ingress_name",
    "service_name",
    "service_port",
    "location_path",
    "proxy_upstream_name",
];

/// Without a cache or early data, and before a body is sent, these are empty in nginx too.
const ALWAYS_EMPTY: [&str; 3] = ["gzip_ratio", "ssl_early_data", "upstream_cache_status"];

/// ingress-nginx has values for these, and Hawser has none. A final `*` stands for any ending.
const LACKING: &str = "
    ancient_browser body_bytes_sent bytes_sent connection connection_requests connection_time connections_*
    document_root geoip_* geoip2_* http3 limit_conn_status limit_rate limit_req_status modern_browser msie
    nginx_version opentelemetry_* otel_* pid pipe proxy_alternative_upstream_name proxy_port
    proxy_protocol_server_port proxy_protocol_tlv_* realip_remote_port realpath_root request_body
    request_body_file request_completion request_filename request_length sent_trailer_* ssl_ciphers
    ssl_client_i_dn_legacy ssl_client_s_dn_legacy ssl_client_v_* ssl_curve ssl_curves ssl_session_id
    ssl_session_reused tcpinfo_* uid_* upstream_bytes_* upstream_connect_time upstream_response_length
    upstream_trailer_*";

pub enum Token<'a> {
    Literal(&'a str),
    Name(&'a str),
}

/// Finds `$name`, `${name}` and `$1`. Any other `$` is literal.
pub fn tokens(raw: &str) -> Vec<Token<'_>> {
    let mut parts = raw.split('$');
    let mut all = Vec::from_iter(parts.next().map(Token::Literal));
    for part in parts {
        let after_name = part.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        let split = match part.strip_prefix('{') {
            Some(braced) => braced.split_once('}'),
            None if part.starts_with(|c: char| c.is_ascii_digit()) => part.split_at_checked(1),
            None => part.split_at_checked(part.len() - after_name.len()),
        };
        match split.filter(|(name, _)| !name.is_empty()) {
            Some((name, rest)) => all.extend([Token::Name(name), Token::Literal(rest)]),
            None => all.extend([Token::Literal("$"), Token::Literal(part)]),
        }
    }
    all
}

/// What one of nginx's own variables stands for.
pub fn built_in(name: &str) -> Option<Text> {
    let lower = name.to_ascii_lowercase();
    Some(match lower.as_str() {
        "request" => Text::from(Variable::Method)
            .then(" ")
            .and(Variable::Target)
            .then(" ")
            .and(Variable::Fact(Fact::Protocol)),
        "proxy_host" => Text::literal("upstream_balancer"),
        // Only ever the value of `Connection`, which is not edited.
        "connection_upgrade" => Text::default(),
        name if ALWAYS_EMPTY.contains(&name) => Text::default(),
        name => variable(name)?.into(),
    })
}

fn variable(name: &str) -> Option<Variable> {
    let header = |name: &str| Variable::Header(name.replace('_', "-").into());
    Some(match name {
        "host" | "server_name" => Variable::Host,
        "best_http_host" => Variable::Forwarded("x-forwarded-host"),
        "https" => Variable::Tls,
        "ssl_client_verify" => Variable::Fact(Fact::Verification),
        "scheme" => Variable::Scheme,
        "pass_access_scheme" => Variable::Forwarded("x-forwarded-proto"),
        "server_port" | "pass_port" | "pass_server_port" => Variable::Forwarded("x-forwarded-port"),
        "request_uri" => Variable::Target,
        "escaped_request_uri" => Variable::EscapedTarget,
        "request_method" => Variable::Method,
        "uri" | "document_uri" => Variable::Path,
        "args" | "query_string" => Variable::Query,
        "is_args" => Variable::QueryMark,
        "remote_addr" | "binary_remote_addr" | "the_real_ip" | "proxy_protocol_addr" => {
            Variable::Client
        }
        "proxy_add_x_forwarded_for" | "full_x_forwarded_for" => Variable::ForwardedChain,
        "remote_user" => Variable::User,
        "req_id" | "request_id" => Variable::Forwarded("x-request-id"),
        "content_type" => header("content-type"),
        "msec" => Variable::UnixTime,
        "content_length" => header("content-length"),
        "time_iso8601" => Variable::Time("%Y-%m-%dT%H:%M:%S+00:00"),
        "time_local" => Variable::Time("%d/%b/%Y:%H:%M:%S +0000"),
        "date_gmt" | "date_local" => Variable::Time("%A, %d-%b-%Y %H:%M:%S GMT"),
        "server_protocol" => Variable::Fact(Fact::Protocol),
        "remote_port" | "proxy_protocol_port" => Variable::Fact(Fact::ClientPort),
        "realip_remote_addr" => Variable::Fact(Fact::Peer),
        "server_addr" | "proxy_protocol_server_addr" => Variable::Fact(Fact::ServerAddress),
        "ssl_protocol" => Variable::Fact(Fact::TlsProtocol),
        "ssl_cipher" => Variable::Fact(Fact::TlsCipher),
        "ssl_alpn_protocol" => Variable::Fact(Fact::Alpn),
        "hostname" => Variable::Fact(Fact::Hostname),
        "http2" => Variable::Http2,
        "ssl_server_name" => Variable::Fact(Fact::Sni),
        "ssl_client_s_dn" => Variable::Fact(Fact::Subject),
        "ssl_client_i_dn" => Variable::Fact(Fact::Issuer),
        "ssl_client_serial" => Variable::Fact(Fact::Serial),
        "ssl_client_fingerprint" => Variable::Fact(Fact::Fingerprint),
        // A header cannot hold the line breaks of the other two forms.
        "ssl_client_escaped_cert" | "ssl_client_cert" | "ssl_client_raw_cert" => {
            Variable::Fact(Fact::Certificate)
        }
        "status" | "upstream_status" => Variable::ResponseStatus,
        "upstream_addr" => Variable::Pod,
        "request_time" | "upstream_response_time" | "upstream_header_time" => {
            Variable::ResponseSeconds
        }
        _ if let Some(name) = name.strip_prefix("upstream_cookie_") => {
            Variable::ResponseCookie(name.into())
        }
        _ if let Some(name) =
            name.strip_prefix("upstream_http_").or(name.strip_prefix("sent_http_")) =>
        {
            Variable::ResponseHeader(name.replace('_', "-").into())
        }
        "1" | "2" | "3" | "4" | "5" | "6" | "7" | "8" | "9" => Variable::Group(name.parse().ok()?),
        _ => match name.split_once('_').filter(|(_, rest)| !rest.is_empty())? {
            ("http", name) => header(name),
            ("cookie", name) => Variable::Cookie(name.into()),
            ("arg", name) => Variable::Argument(name.into()),
            _ => return None,
        },
    })
}

/// Parses text with variables. A name that nginx does not have is taken for one that something assigns,
/// which [`check_known`] must confirm.
pub fn text(raw: &str) -> Text {
    let pieces = tokens(raw).into_iter().flat_map(|token| match token {
        Token::Literal(literal) => Text::literal(literal).0,
        Token::Name(name) => built_in(name)
            .map_or_else(|| vec![Piece::Variable(Variable::Own(name.into()))], |text| text.0),
    });
    Text(pieces.collect())
}

/// `own` lists the variables that something assigns.
pub fn check_known(raw: &str, own: &[String]) -> Result<(), String> {
    unknown(raw, own).next().map_or(Ok(()), |name| Err(complaint(name)))
}

/// Like [`check_known`], for text that decides nothing, such as a header's value. There a variable of nginx that
/// has no value here may be empty. Returns a warning for each.
pub fn check_shown(raw: &str, own: &[String]) -> Result<Vec<String>, String> {
    let judge = |name| match is_lacking(name) {
        true => Ok(format!(
            "the variable {} has no value here, so it is empty; remove it",
            quoted(name)
        )),
        false => Err(complaint(name)),
    };
    unknown(raw, own).map(judge).collect()
}

fn unknown<'a>(raw: &'a str, own: &[String]) -> impl Iterator<Item = &'a str> {
    tokens(raw).into_iter().filter_map(|token| match token {
        Token::Name(name) if built_in(name).is_none() && !own.iter().any(|it| it == name) => {
            Some(name)
        }
        _ => None,
    })
}

fn is_lacking(name: &str) -> bool {
    is_listed(LACKING, &name.to_ascii_lowercase())
}

fn complaint(name: &str) -> String {
    let fault = match is_lacking(name) {
        true if name.to_ascii_lowercase().starts_with("geoip") => {
            "has no value here, as GeoIP is not supported, and so may stand only in a header's value"
        }
        true => "has no value here, and so may stand only in a header's value",
        false => "is not supported, and nothing sets it",
    };
    format!(
        "the variable {} {fault}; use $host, $request_uri, $http_NAME or another that the manual lists",
        quoted(name)
    )
}

pub fn line(raw: &str) -> Result<Text, String> {
    if raw.contains(char::is_control) {
        return Err("it holds a control character, such as a line break; remove it".to_owned());
    }
    Ok(text(raw))
}

pub fn without_spaces(raw: &str) -> Result<Text, String> {
    if raw.contains(' ') { Err("it holds a space; write %20".to_owned()) } else { line(raw) }
}

pub fn is_absolute(text: &Text) -> bool {
    let shape = text.with_placeholders("$");
    ["http://", "https://", "$://"].iter().any(|scheme| {
        shape.strip_prefix(scheme).is_some_and(|rest| rest.starts_with(|c| !"/?#:".contains(c)))
    })
}

pub fn url(raw: &str) -> Result<Text, String> {
    Some(without_spaces(raw)?)
        .filter(is_absolute)
        .ok_or("write a URL that starts with http:// or https:// and a host".to_owned())
}

pub fn location(raw: &str) -> Result<Text, String> {
    if raw.starts_with('/') { without_spaces(raw) } else { url(raw) }
}
