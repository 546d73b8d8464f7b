//! What happens to one request, and why: the model's evaluation, in words.

mod explain;
mod output;
mod question;
mod wording;

pub use explain::explain;
pub use output::Explanation;
pub use question::{QUESTION_HEADER, Question};
