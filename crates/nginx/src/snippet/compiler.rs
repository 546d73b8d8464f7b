//! What is remembered from one directive of a snippet to the next.

use hawser_model::script::Text;
use hawser_model::{Case, HeaderName, Pattern};

use super::translated::Context;
use crate::values::variables;

const MAX_PATTERNS: usize = 32;

pub struct Compiler {
    /// The kind of snippet, whichever block the directive is in.
    pub top: Context,
    /// The variables that have been assigned so far.
    pub own: Vec<String>,
    /// The variables of `auth_request_set`, with the header of the answer that each stands for.
    pub from_auth: Vec<(String, HeaderName)>,
    /// How many regular expressions the snippet has had so far.
    pub patterns: usize,
    /// How many locations within a route have become its first steps.
    pub nested: usize,
    pub dropped: Vec<String>,
}

impl Compiler {
    pub fn text(&self, raw: &str) -> Result<Text, String> {
        variables::text(raw, &Vec::from_iter(self.own.iter().map(String::as_str)))
    }

    pub fn pattern(&mut self, source: &str, case: Case) -> Result<Pattern, String> {
        self.patterns += 1;
        if self.patterns > MAX_PATTERNS {
            return Err(format!(
                "a snippet may hold {MAX_PATTERNS} regular expressions; join some with |"
            ));
        }
        Pattern::search(source, case).map_err(|error| error.to_string())
    }
}
