//! What routes refer to, whichever API they come from: Services, EndpointSlices, Secrets, ConfigMaps
//! and DNS names.

mod config_map;
mod defaults;
pub mod endpoints;
mod ports;
mod reader;
mod secret;
mod server_limit;
mod service;
mod slice;
mod store;
mod topology;

pub use config_map::ConfigMap;
pub use defaults::{CERTIFICATE_REMEDY, check_default_backend, default_certificate};
pub use ports::port_number;
pub use reader::Reader;
pub use secret::Secret;
pub use server_limit::ServerLimit;
pub use service::Service;
pub use slice::Slice;
pub use store::{Fault, Resolution, Resources};
pub use topology::Location;
