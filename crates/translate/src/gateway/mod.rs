//! The front end for Gateway API.
//!
//! A Gateway and its ListenerSets become a table of hosts for each port (`parents`). Each route
//! attaches to some of their listeners (`routes`), and each name in a table becomes a host whose
//! precedence is resolved here, so that the proxy only looks things up (`hosts`).

pub mod api;
mod backend_tls;
mod fault;
mod front_end;
mod hosts;
mod input;
mod objects;
mod parents;
mod references;
mod reports;
mod routes;
mod state;
mod verdict;
mod work;

pub use front_end::{Gateways, ServedPort};
pub(crate) use hosts::Claim;
pub use input::{Address, Balancer, GatewayChange, Object, ObjectKey, Port};
pub use routes::takes_key as extension_takes_key;
pub use verdict::{
    BalancerRequest, Condition, ConditionKind, GatewayStatus, ListenerStatus, ObjectId,
    ParentStatus, Status, Verdict,
};
pub(crate) use work::{Stale, Unit};
