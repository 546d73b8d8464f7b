//! The directives that set source ranges, sizes and timeouts.

use hawser_model::IpNet;
use hawser_model::policy::{Access, AccessRule};

use super::translated::Snippet;
use crate::values::lists::network;
use crate::values::scalars;

/// Returns whether it was one of these directives.
pub fn limit(name: &str, arguments: &[&str], out: &mut Snippet) -> Result<bool, String> {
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

/// `name` is `allow` or `deny`, and `who` its argument.
pub fn access_rules(name: &str, who: &str) -> Result<Vec<(IpNet, AccessRule)>, String> {
    let rule = if name == "allow" { AccessRule::Allow } else { AccessRule::Deny };
    let networks = if who == "all" { Access::everyone().into() } else { vec![network(who)?] };
    Ok(networks.into_iter().map(|network| (network, rule)).collect())
}
