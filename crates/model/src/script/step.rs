//! What a script is made of.

use super::effects::Status;
use super::response_edits::ResponseEdit;
use super::text::{Piece, Text, Variable};
use crate::policy::Access;
use crate::{HeaderName, HeaderValue, Pattern, Shared};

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
    /// These take effect in order, and none does after an answer or a stop.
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
        then: AfterRewrite,
    },
    /// Ends the flow, and keeps the route.
    Stop,
    Assign(Box<str>, Text),
    SetQuery(Text),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AfterRewrite {
    Redirect(Status),
    /// The flow ends, and the route stays.
    Stay,
    /// The flow goes on, and then the route is chosen again.
    Continue,
    /// The flow ends, and the route is chosen again.
    Reroute,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Edit {
    /// An empty value removes the header.
    SetRequestHeader(HeaderName, Text),
    /// Adds a line after those that the header has.
    AddRequestHeader(HeaderName, Text),
    /// As if the client had sent it, so that the auth service and other edits see it too.
    SetClientHeader(HeaderName, Text),
    /// The same, but only if the client has sent that header.
    ReplaceClientHeader(HeaderName, Text),
    RemoveClientHeadersStarting(HeaderName),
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
    /// The type of an answer's body, where the path's extension gives none.
    DefaultType(HeaderValue),
    /// A redirect to a path does not get the scheme and host.
    RelativeRedirects,
    /// Source ranges for all methods but these.
    Restrict {
        except: Vec<Box<str>>,
        access: Shared<Access>,
    },
    /// Sets a variable once the auth service has answered, whose response the text may read.
    FromAuth(Box<str>, Text),
    /// An edit for responses of these statuses and types. An empty list stands for any.
    OnlyFor {
        statuses: Vec<u16>,
        media_types: Vec<Box<str>>,
        edit: Box<Edit>,
    },
    Response(ResponseEdit),
}

impl Edit {
    pub fn texts(&self) -> Vec<&Text> {
        match self {
            Self::SetRequestHeader(_, text)
            | Self::AddRequestHeader(_, text)
            | Self::SetClientHeader(_, text)
            | Self::ReplaceClientHeader(_, text)
            | Self::SetResponseHeader(_, text)
            | Self::AddResponseHeader { value: text, .. }
            | Self::HashBy(text)
            | Self::FromAuth(_, text) => vec![text],
            Self::OnlyFor { edit, .. } => edit.texts(),
            Self::Response(edit) => edit.texts(),
            Self::RemoveClientHeadersStarting(_)
            | Self::RemoveResponseHeadersStarting(_)
            | Self::Expire(_)
            | Self::Canary(_)
            | Self::DefaultType(_)
            | Self::RelativeRedirects
            | Self::Restrict { .. } => Vec::new(),
        }
    }

    /// The header of the response that it sets or adds to.
    pub(super) fn response_header(&self) -> Option<&HeaderName> {
        match self {
            Self::SetResponseHeader(name, _) | Self::AddResponseHeader { name, .. } => Some(name),
            Self::OnlyFor { edit, .. } => edit.response_header(),
            _ => None,
        }
    }

    pub(super) fn needs_response(&self) -> bool {
        match self {
            Self::SetResponseHeader(_, value) | Self::AddResponseHeader { value, .. } => {
                value.variables().any(Variable::is_of_response)
            }
            other => matches!(other, Self::OnlyFor { .. } | Self::Response(_)),
        }
    }
}

impl Step {
    pub fn always(action: impl Into<Action>) -> Self {
        Self { when: None, actions: vec![action.into()] }
    }

    pub fn when(subject: Variable, test: Test, action: impl Into<Action>) -> Self {
        let when = Condition { subject: subject.into(), test, negated: false };
        Self { when: Some(when), actions: vec![action.into()] }
    }

    pub fn edits(&self) -> impl Iterator<Item = &Edit> {
        self.actions.iter().filter_map(|action| match action {
            Action::Edit(edit) => Some(edit),
            Action::Flow(_) => None,
        })
    }

    pub fn texts(&self) -> impl Iterator<Item = &Text> {
        let of_condition = self.when.iter().flat_map(|condition| {
            let compared = if let Test::Equals(text) = &condition.test { Some(text) } else { None };
            compared.into_iter().chain([&condition.subject])
        });
        of_condition.chain(self.actions.iter().flat_map(|action| match action {
            Action::Edit(edit) => edit.texts(),
            Action::Flow(Flow::Answer(_, text)) => text.iter().collect(),
            Action::Flow(
                Flow::Rewrite { target: text, .. } | Flow::Assign(_, text) | Flow::SetQuery(text),
            ) => vec![text],
            Action::Flow(Flow::Stop) => Vec::new(),
        }))
    }

    /// Whether it tests a single value, and builds none that another step could test. So no text
    /// that a pattern meets is much longer than the request.
    pub(super) fn tests_only_what_was_sent(&self) -> bool {
        let builds_text = |action: &Action| {
            matches!(
                action,
                Action::Flow(Flow::Rewrite { .. } | Flow::Assign(..) | Flow::SetQuery(_))
                    | Action::Edit(Edit::SetClientHeader(..) | Edit::ReplaceClientHeader(..))
            )
        };
        let is_one_value = |it: &Condition| matches!(it.subject.0[..], [Piece::Variable(_)]);
        self.when.iter().all(is_one_value) && !self.actions.iter().any(builds_text)
    }

    /// The patterns that it may try.
    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        let of_condition = self.when.iter().filter_map(|condition| match &condition.test {
            Test::Matches(pattern) => Some(pattern),
            Test::IsSet | Test::Equals(_) => None,
        });
        let of_rewrites = self.actions.iter().filter_map(|action| match action {
            Action::Flow(Flow::Rewrite { pattern, .. }) => Some(pattern),
            Action::Edit(Edit::Response(edit)) => edit.pattern(),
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
