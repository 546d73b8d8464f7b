//! ingress-nginx's dialect: text in, and the model's types out. It knows nothing of Kubernetes
//! objects or of HAProxy.

pub mod catalogue;
pub mod log_format;
mod names;
mod quoting;
pub mod snippet;
pub mod values;

pub use quoting::quoted;
