//! What is remembered from one directive of a snippet to the next.

use hawser_model::script::Text;
use hawser_model::{Case, Pattern};

use super::translated::{Context, Dropped};
use crate::values::variables;

const MAX_PATTERNS: usize = 32;
/// The operator's tables list many more, of user agents for instance.
const MAX_HTTP_PATTERNS: usize = 1000;

pub struct Compiler {
    /// The kind of snippet, whichever block the directive is in.
    pub top: Context,
    /// The variables that something assigns.
    pub own: Vec<String>,
    /// The variables that hold the auth service's cookies.
    pub auth_cookies: Vec<String>,
    /// How many regular expressions the snippet has had so far.
    pub patterns: usize,
    /// How many locations within a route have become its first steps.
    pub nested: usize,
    pub dropped: Vec<Dropped>,
    /// What is translated, and yet will not do all that it says.
    pub warnings: Vec<String>,
    /// The variables of the tables that could not be translated.
    pub lost: Vec<String>,
    /// Each names its line and the remedy.
    pub errors: Vec<String>,
}

impl Compiler {
    pub fn text(&self, raw: &str) -> Result<Text, String> {
        variables::check_known(raw, &self.own).map(|()| variables::text(raw))
    }

    pub fn line(&self, raw: &str) -> Result<Text, String> {
        variables::check_known(raw, &self.own).and_then(|()| joined(raw))
    }

    pub fn header_value(&mut self, raw: &str) -> Result<Text, String> {
        self.check_shown(raw).and_then(|()| joined(raw))
    }

    pub fn body(&mut self, raw: &str) -> Result<Text, String> {
        self.check_shown(raw).map(|()| variables::text(raw))
    }

    fn check_shown(&mut self, raw: &str) -> Result<(), String> {
        // An auth service decides by what it is shown.
        if self.top == Context::Auth {
            return variables::check_known(raw, &self.own);
        }
        self.warnings.extend(variables::check_shown(raw, &self.own)?);
        Ok(())
    }

    pub fn pattern(&mut self, source: &str, case: Case) -> Result<Pattern, String> {
        self.patterns += 1;
        let most = if self.top == Context::Http { MAX_HTTP_PATTERNS } else { MAX_PATTERNS };
        if self.patterns > most {
            return Err(format!("a snippet may hold {most} regular expressions; join some with |"));
        }
        let pattern = Pattern::search(source, case).map_err(|error| error.to_string())?;
        self.own.extend(pattern.group_names().iter().map(|(_, name)| name.clone()));
        Ok(pattern)
    }

    /// Returns `None` for a word that does not start with `~` or `~*`.
    pub fn marked_pattern(&mut self, word: &str) -> Result<Option<Pattern>, String> {
        match (word.strip_prefix("~*"), word.strip_prefix('~')) {
            (Some(source), _) => self.pattern(source, Case::Ignored).map(Some),
            (_, Some(source)) => self.pattern(source, Case::Sensitive).map(Some),
            _ => Ok(None),
        }
    }
}

/// Long policies are often written over several lines.
fn joined(raw: &str) -> Result<Text, String> {
    variables::line(&Vec::from_iter(raw.lines().map(str::trim)).join(" "))
}
