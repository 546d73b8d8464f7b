//! All that a route does besides forwarding.

mod access;
mod auth;
mod cors;
mod route_policy;

pub use access::{Access, AccessRule};
pub use auth::{Auth, AuthCache, BasicAuth, Credentials, ExternalAuth, InvalidHash, PasswordHash};
pub use cors::{Cors, CorsOrigin};
pub use route_policy::{
    Affinity, Canary, ClientCheck, ClientVerification, ErrorPages, HashKey, Hashing, Limits,
    Mirror, Policy, Rate, Replacements, Throttle,
};
