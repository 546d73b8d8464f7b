use std::net::SocketAddr;

use hawser_model::BackendId;

pub const NOT_FOUND: &str = "hawser-not-found";
pub const CLOSED: &str = "hawser-closed";
pub const HEALTH: &str = "hawser-health";
pub const PROFILE: &str = "http";

pub fn name(id: &BackendId) -> String {
    format!("{}_{}_{}", id.service.namespace, id.service.name, id.port)
}

/// The Service and port in a [`name`].
pub fn service_and_port(name: &str) -> Option<(&str, &str)> {
    let mut parts = name.split('_').skip(1);
    Some((parts.next()?, parts.next()?))
}

/// Named for its address, so that a returning endpoint finds the server that is still draining.
pub fn server_name(server: &SocketAddr) -> String {
    format!("{}:{}", server.ip().to_canonical(), server.port())
}

/// What follows `server` in the configuration, and `add server BACKEND/` in a command.
pub fn server_line(server: &SocketAddr) -> String {
    format!(
        "{} {}",
        server_name(server),
        SocketAddr::new(server.ip().to_canonical(), server.port())
    )
}
