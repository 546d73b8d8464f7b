//! What only Gateway API needs. Every key starts with a digest, of a table of hosts or of an asset.

pub mod alternatives;
pub mod cors;
pub mod names;
pub mod sockets;

pub const ROUTES_MAP: &str = "maps/gateway-routes.map";
/// Host names, splits and CORS origins, which are all found by their longest key.
pub const PREFIXES_MAP: &str = "maps/gateway-prefixes.map";
pub const SOCKETS_MAP: &str = "maps/gateway-sockets.map";
/// `templates/gateway.lua` names this too.
pub const CHOICES_MAP: &str = "maps/gateway-choices.map";
pub const MAPS: [&str; 4] = [ROUTES_MAP, PREFIXES_MAP, SOCKETS_MAP, CHOICES_MAP];
pub const SCRIPT: &str = "gateway.lua";
