//! nginx's variables, as far as they are known here.

use hawser_model::script::{Text, Variable};

use crate::quoted;

/// The variables to which each route gives its own values.
pub const ROUTE_VARIABLES: [&str; 4] =
    ["namespace", "ingress_name", "service_name", "service_port"];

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

pub fn built_in(name: &str) -> Option<Variable> {
    let header = |name: &str| Variable::Header(name.replace('_', "-").into());
    let lower = name.to_ascii_lowercase();
    Some(match lower.as_str() {
        "host" | "server_name" => Variable::Host,
        "best_http_host" => header("x-forwarded-host"),
        "https" => Variable::Tls,
        "ssl_client_verify" => Variable::ClientVerification,
        "scheme" => Variable::Scheme,
        "pass_access_scheme" => header("x-forwarded-proto"),
        "server_port" | "pass_port" | "pass_server_port" => header("x-forwarded-port"),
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
        "req_id" | "request_id" => header("x-request-id"),
        "content_type" => header("content-type"),
        "msec" => Variable::UnixTime,
        "ssl_client_s_dn" => Variable::ClientSubject,
        // In nginx these are what the client sent, which the proxy has replaced by now.
        "http_x_forwarded_for" => header("x-original-forwarded-for"),
        "http_x_forwarded_host" => header("x-original-forwarded-host"),
        "http_x_forwarded_proto" => Variable::ClaimedScheme,
        "1" | "2" | "3" | "4" | "5" | "6" | "7" | "8" | "9" => Variable::Group(name.parse().ok()?),
        _ => match lower.split_once('_').filter(|(_, rest)| !rest.is_empty())? {
            ("http", name) => header(name),
            ("cookie", name) => Variable::Cookie(name.into()),
            ("arg", name) => Variable::Argument(name.into()),
            _ => return None,
        },
    })
}

/// Parses text with variables. `own` lists the further variables that something assigns.
pub fn text(raw: &str, own: &[&str]) -> Result<Text, String> {
    tokens(raw).into_iter().try_fold(Text::default(), |text, token| match token {
        Token::Literal(literal) => Ok(text.then(literal)),
        Token::Name(name) if own.contains(&name) => Ok(text.and(Variable::Own(name.into()))),
        Token::Name(name) => built_in(name).map(|variable| text.and(variable)).ok_or_else(|| {
            format!("the variable {} is not supported; use $host, $request_uri, $http_NAME or another that the manual lists", quoted(name))
        }),
    })
}

pub fn line(raw: &str, own: &[&str]) -> Result<Text, String> {
    if raw.contains(char::is_control) {
        return Err("it holds a control character, such as a line break; remove it".to_owned());
    }
    text(raw, own)
}

pub fn without_spaces(raw: &str, own: &[&str]) -> Result<Text, String> {
    if raw.contains(' ') { Err("it holds a space; write %20".to_owned()) } else { line(raw, own) }
}

pub fn is_absolute(text: &Text) -> bool {
    let shape = text.with_placeholders("$");
    ["http://", "https://", "$://"].iter().any(|scheme| {
        shape.strip_prefix(scheme).is_some_and(|rest| rest.starts_with(|c| !"/?#:".contains(c)))
    })
}

pub fn url(raw: &str) -> Result<Text, String> {
    Some(without_spaces(raw, &[])?)
        .filter(is_absolute)
        .ok_or("write a URL that starts with http:// or https:// and a host".to_owned())
}

pub fn location(raw: &str) -> Result<Text, String> {
    if raw.starts_with('/') { without_spaces(raw, &[]) } else { url(raw) }
}
