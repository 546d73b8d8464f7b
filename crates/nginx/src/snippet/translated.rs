//! What a snippet becomes.

use std::time::Duration;

use hawser_model::policy::AccessRule;
use hawser_model::script::{Action, Definition, Edit, Step};
use hawser_model::{IpNet, PathMatch, Pattern, TlsVersion, UrlPath};

use crate::catalogue::Values;

/// Where a directive stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context {
    Http,
    Server,
    Route,
    Auth,
    /// Within `location`.
    Location,
    /// Within `if`.
    Condition,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snippet {
    pub steps: Vec<Step>,
    /// The `allow` and `deny` rules, of which the first that matches decides.
    pub access: Vec<(IpNet, AccessRule)>,
    pub locations: Vec<Location>,
    /// The tables of `map` and `geo`.
    pub definitions: Vec<Definition>,
    /// The annotations that its directives amount to.
    pub annotations: Values,
    /// The pod gets the request's host as the SNI.
    pub sends_host: bool,
    pub tls_versions: Option<(TlsVersion, TlsVersion)>,
    pub header_limit: Option<u32>,
    pub header_room: Option<u32>,
    pub body_limit: Option<u64>,
    pub idle_timeout: Option<Duration>,
    pub connect_timeout: Option<Duration>,
    pub unlogged: bool,
    /// The variables that it or an inherited snippet assigns.
    pub variables: Vec<String>,
    /// The variables of the tables that could not be translated.
    pub lost_variables: Vec<String>,
    /// It has a `location /path` without `=` or `^~`, which in nginx every pattern outranks.
    pub has_plain_prefix: bool,
    pub dropped: Vec<Dropped>,
    /// What is translated, and yet will not do all that it says.
    pub warnings: Vec<String>,
}

/// A directive that was left out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dropped {
    /// Such as `line 3: "gzip"`.
    pub place: String,
    pub loss: Loss,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// It only tunes nginx, or asks for what happens anyway.
    Unnoticed,
    Noticed,
}

/// A `location` of a server snippet. It becomes a route of its own that only answers or denies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub rule: LocationMatch,
    pub label: UrlPath,
    pub steps: Vec<Step>,
    pub access: Vec<(IpNet, AccessRule)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LocationMatch {
    Exact(PathMatch),
    /// Competes with the other prefixes by length.
    Prefix(Pattern),
    /// Outranks every prefix.
    Pattern(Pattern),
}

impl Snippet {
    /// Whether ignoring it could expose something.
    pub fn protects(&self) -> bool {
        let mut actions = self.steps.iter().flat_map(|step| &step.actions);
        !self.access.is_empty()
            || !self.locations.is_empty()
            || self.tls_versions.is_some()
            || actions.any(|it| matches!(it, Action::Flow(_) | Action::Edit(Edit::Restrict { .. })))
    }

    /// One message for each kind of loss, which names all its directives, and then the warnings.
    pub fn losses(&self) -> impl Iterator<Item = (Loss, String)> {
        const MOST_SHOWN: usize = 20;
        [
            (Loss::Noticed, "not supported, and left out while the rest applies"),
            (Loss::Unnoticed, "not needed here, and left out"),
        ]
        .into_iter()
        .filter_map(|(loss, outcome)| {
            let places = Vec::from_iter(
                self.dropped.iter().filter(|it| it.loss == loss).map(|it| it.place.as_str()),
            );
            let more = if places.len() > MOST_SHOWN { " and more" } else { "" };
            let shown = places.chunks(MOST_SHOWN).next()?.join(", ");
            Some((loss, format!("{shown}{more}: {outcome}; remove such lines")))
        })
        .chain(self.warnings.iter().map(|warning| (Loss::Noticed, warning.clone())))
    }

    pub(super) fn push(&mut self, action: impl Into<Action>) {
        self.steps.push(Step::always(action));
    }
}
