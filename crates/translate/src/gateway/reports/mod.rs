//! Each object's verdict, and the same faults as problems for Events and `hawser check`.

mod parent;
mod policy;
mod route;

pub use parent::report as on_parent;
pub use policy::report as on_policy;
pub use route::report as on_route;
