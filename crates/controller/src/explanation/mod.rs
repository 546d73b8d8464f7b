//! What happens to one request, and why: the model's evaluation, in words.

mod entrance;
mod explain;
mod gateway;
mod output;
mod question;
mod wording;

pub use explain::explain;
pub use output::{Explanation, GatewayRoute};
pub use question::{QUESTION_HEADER, Question};
