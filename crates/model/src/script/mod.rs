//! A route's redirects, rewrites and header edits, as steps.
//!
//! A script that reads nothing from the request is run once, and the proxy holds its effects. Any
//! other script is run for each request, by the agent. Both use the one interpreter in here.

mod definition;
mod edits;
mod effects;
mod expansion;
mod media_types;
mod response_edits;
mod responses;
mod run;
mod scope;
mod step;
mod steps;
mod text;

pub use definition::{Definition, Key};
pub use effects::{Answer, Edits, Effects, Status};
pub use response_edits::{
    CookieFlag, ErrorPage, Matcher, PageStatus, Place, ResponseEdit, Substitution,
};
pub use run::Run;
pub use scope::Scope;
pub use step::{Action, AfterRewrite, Condition, Edit, Flow, Step, Test};
pub use steps::{Script, StepGroup};
pub use text::{Piece, Text, Variable};
