//! Gateway API.

mod crds;
mod services;
mod site;
mod status;

mod backend_tls;
mod mirrors;
mod udp;
