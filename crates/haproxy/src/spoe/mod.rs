//! What HAProxy and the agent say to each other. `templates/agent.cfg` is HAProxy's side.

mod context;
mod frames;
mod hop;
mod messages;
mod request;

pub use crate::encoding::effects::Variables;
pub use context::Context;
pub use frames::{Frame, MAX_FRAME_BYTES, ReplyTo, hello};
pub use hop::Hop;
pub use messages::{
    Argument, Message, Question, Sockets, admission, answer, pattern_answer, route_answer,
};
pub(crate) use request::facts_format;
