//! Values files of ingress-nginx's chart, given to ours, and the values for Gateway API.

mod agreement;
mod gateway_api;
pub mod helm;
mod rendering;
