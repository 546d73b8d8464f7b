//! Gateway API.

mod crds;
mod services;
mod site;
mod status;
mod telemetry;
