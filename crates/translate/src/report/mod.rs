//! What translation says about objects.

mod field;
mod problem;
mod status;

pub use field::{Field, Flag};
pub use problem::{Effect, Kind, ObjectRef, Problem, Reason, Subject};
pub use status::{Abandoned, ObjectState, Observed, StatusChange};
