//! Gateway API.

mod changes;
mod crds;
mod extensions;
mod hostile;
mod listeners;
mod random;
mod routes;
mod routing;
mod shared_class;
mod services;
mod site;
mod status;

mod backend_tls;
mod mirrors;
mod udp;
