//! The front end for Gateway API.

pub mod api;
mod input;
mod verdict;

pub use input::{Address, Balancer, GatewayChange, Object, Port, RouteKey};
pub use verdict::{
    BalancerRequest, Condition, ConditionKind, GatewayStatus, ListenerStatus, ObjectId,
    ParentStatus, Status, Verdict,
};
