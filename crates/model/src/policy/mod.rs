//! All that a route does besides forwarding.

mod access;
mod auth;
mod cors;
mod filters;
mod route_policy;

pub use access::{Access, AccessRule};
pub use auth::{Auth, AuthCache, BasicAuth, Credentials, ExternalAuth, InvalidHash, PasswordHash};
pub use cors::{Cors, CorsOrigin};
pub use filters::{CorsFilter, OriginRule, PathEdit, Redirect};
pub use route_policy::{
    Affinity, BackendMirror, Canary, ClientCheck, ClientVerification, ErrorPages, Filters, HashKey,
    Hashing, Limits, Mirror, Policy, Rate, Replacements, Throttle,
};
