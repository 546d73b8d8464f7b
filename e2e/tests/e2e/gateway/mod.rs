//! Gateway API.

mod changes;
mod crds;
mod extensions;
mod hostile;
mod http3;
mod listeners;
mod random;
mod routes;
mod routing;
mod scale;
mod services;
mod shared_class;
mod site;
mod status;
mod telemetry;
mod tracing;

mod backend_tls;
mod mirrors;
mod udp;
