//! The directives that set source ranges, sizes and timeouts, or that amount to an annotation.

use hawser_model::IpNet;
use hawser_model::policy::{Access, AccessRule};

use super::translated::{Context, Snippet};
use crate::catalogue::annotations::*;
use crate::values::lists::{network, tls_versions};
use crate::values::scalars;

/// Returns whether it was one of these directives.
pub fn limit(
    name: &str,
    arguments: &[&str],
    context: Context,
    out: &mut Snippet,
) -> Result<bool, String> {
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
        ("ssl_protocols", [_, ..]) if context == Context::Server => {
            out.tls_versions = Some(tls_versions(&arguments.join(" "))?)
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

/// Returns whether it was one of the directives that an annotation stands for.
pub fn annotation(name: &str, arguments: &[&str], out: &mut Snippet) -> Result<bool, String> {
    let (name, text) = (name.replace("grpc_", "proxy_"), arguments.join(" "));
    let kibibytes = || scalars::size(&text).map(|bytes| bytes.div_ceil(1024).to_string());
    let (entry, value) = match (name.as_str(), text.as_str()) {
        (
            "proxy_ssl_name",
            "$host" | "$http_host" | "$best_http_host" | "$server_name" | "$ssl_server_name",
        ) => {
            out.sends_host = true;
            return Ok(true);
        }
        ("proxy_ssl_name", _) => (PROXY_SSL_NAME.entry, text),
        ("proxy_ssl_server_name", _) => (PROXY_SSL_SERVER_NAME.entry, text),
        ("proxy_ssl_verify", _) => (PROXY_SSL_VERIFY.entry, text),
        ("proxy_ssl_protocols", _) => (PROXY_SSL_PROTOCOLS.entry, text),
        ("proxy_ssl_ciphers", _) => (PROXY_SSL_CIPHERS.entry, text),
        ("ssl_ciphers", _) => (SSL_CIPHERS.entry, text),
        ("proxy_next_upstream", _) => (PROXY_NEXT_UPSTREAM.entry, text),
        ("proxy_next_upstream_tries", _) => (PROXY_NEXT_UPSTREAM_TRIES.entry, text),
        ("proxy_next_upstream_timeout", _) => (PROXY_NEXT_UPSTREAM_TIMEOUT.entry, text),
        ("proxy_request_buffering", _) => (PROXY_REQUEST_BUFFERING.entry, text),
        ("satisfy", _) => (SATISFY.entry, text),
        ("absolute_redirect", "off") => (RELATIVE_REDIRECTS.entry, "true".to_owned()),
        ("limit_rate" | "limit_rate_after", rate) if rate.contains('$') => return Ok(false),
        ("limit_rate", _) => (LIMIT_RATE.entry, kibibytes()?),
        ("limit_rate_after", _) => (LIMIT_RATE_AFTER.entry, kibibytes()?),
        _ => return Ok(false),
    };
    (entry.check)(&value)?;
    out.annotations.insert(entry, &value);
    Ok(true)
}

/// `name` is `allow` or `deny`, and `who` its argument.
pub fn access_rules(name: &str, who: &str) -> Result<Vec<(IpNet, AccessRule)>, String> {
    let rule = if name == "allow" { AccessRule::Allow } else { AccessRule::Deny };
    let networks = if who == "all" { Access::everyone().into() } else { vec![network(who)?] };
    Ok(networks.into_iter().map(|network| (network, rule)).collect())
}
