//! A route's redirects, rewrites and header edits, as steps without loops.
//!
//! A script that reads nothing from the request is run once, and the proxy holds its effects. Any
//! other script is run for each request, by the agent. Both use the one interpreter in here.

mod effects;
mod run;
mod step;
mod text;

pub use effects::{Answer, Edits, Effects, Status};
pub use run::{Script, StepGroup};
pub use step::{Action, Condition, Edit, Flow, Step, Test};
pub use text::{Piece, Scope, Text, Variable};
