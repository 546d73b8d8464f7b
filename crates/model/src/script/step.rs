//! What a script is made of.

use super::effects::Status;
use super::text::{Text, Variable};
use crate::{HeaderName, Pattern};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub when: Option<Condition>,
    pub actions: Vec<Action>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Condition {
    pub subject: Text,
    pub test: Test,
    pub negated: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    /// Holds when the subject is neither empty nor `0`.
    IsSet,
    Equals(Text),
    Matches(Pattern),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// These take effect in order, and none does after an answer or a rewrite.
    Flow(Flow),
    /// These take effect at the end, whatever answers.
    Edit(Edit),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Flow {
    /// The text is a redirect's location, and otherwise the body.
    Answer(Status, Option<Text>),
    /// The query is kept unless the target ends in `?`.
    Rewrite {
        pattern: Pattern,
        target: Text,
        redirect: Option<Status>,
    },
    Assign(Box<str>, Text),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Edit {
    /// An empty value removes the header.
    SetRequestHeader(HeaderName, Text),
    SetResponseHeader(HeaderName, Text),
    RemoveResponseHeadersStarting(HeaderName),
    /// As in nginx, the headers that a step with a condition adds replace those that steps without
    /// one add.
    AddResponseHeader {
        name: HeaderName,
        value: Text,
        always: bool,
    },
    /// Sets `Expires` and `Cache-Control` for this many seconds. Less than zero forbids caching.
    Expire(i64),
    HashBy(Text),
    /// Sends the request to the canary, or keeps it away. The first such edit wins.
    Canary(bool),
}

impl Step {
    pub fn always(action: impl Into<Action>) -> Self {
        Self { when: None, actions: vec![action.into()] }
    }

    pub fn when(subject: Variable, test: Test, action: impl Into<Action>) -> Self {
        let when = Condition { subject: subject.into(), test, negated: false };
        Self { when: Some(when), actions: vec![action.into()] }
    }

    /// The patterns of the condition and of the rewrites.
    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        let of_condition = self.when.iter().filter_map(|condition| match &condition.test {
            Test::Matches(pattern) => Some(pattern),
            Test::IsSet | Test::Equals(_) => None,
        });
        let of_rewrites = self.actions.iter().filter_map(|action| match action {
            Action::Flow(Flow::Rewrite { pattern, .. }) => Some(pattern),
            _ => None,
        });
        of_condition.chain(of_rewrites)
    }
}

impl From<Flow> for Action {
    fn from(flow: Flow) -> Self {
        Self::Flow(flow)
    }
}

impl From<Edit> for Action {
    fn from(edit: Edit) -> Self {
        Self::Edit(edit)
    }
}
