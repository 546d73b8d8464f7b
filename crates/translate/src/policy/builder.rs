//! What every feature needs in order to read its annotations and to report on them.

use hawser_model::Name;
use hawser_nginx::catalogue::types::{Source, Type};
use hawser_nginx::catalogue::{Entry, Key, Trait, Values, settings};
use hawser_nginx::snippet::{self, Context, Snippet};

use super::annotations::{Annotations, closes_host, consequence};
use crate::config_map::GlobalConfig;
use crate::report::{Reason, Subject};
use crate::resources::Reader;

pub struct Builder<'a, 'r> {
    pub reader: &'r mut Reader<'a>,
    pub config: &'a GlobalConfig,
    pub annotations: &'a Annotations,
    pub subject: &'a Subject,
    /// `None` for the policy of objects that have no annotations.
    pub namespace: Option<&'a Name>,
    /// Some protection cannot be applied, so the object's routes must answer 503.
    pub closed: bool,
    /// That protection was meant for whole hosts.
    pub closes_host: bool,
}

impl<'a> Builder<'a, '_> {
    pub fn own(&self) -> &'a Values {
        &self.annotations.values
    }

    /// The object's own value, or else the ConfigMap's, or else the catalogue's default.
    pub fn get<T: Type>(&self, key: Key<T>) -> Option<T::Value> {
        let is_global = key.entry.has(Trait::Global) && self.own().text(key.entry).is_none();
        if is_global { self.config.values.get(key) } else { self.own().get(key) }
    }

    pub fn is<T: Type<Value = bool>>(&self, key: Key<T>) -> bool {
        self.get(key).unwrap_or_default()
    }

    pub fn report(&mut self, reason: Reason, entry: &Entry, message: String) {
        self.reader.problems.push(self.subject.problem(
            reason,
            self.annotations.field(entry),
            message,
        ));
    }

    /// Reports protection that cannot be applied, which closes the routes.
    pub fn close(&mut self, entry: &Entry, cause: impl std::fmt::Display, remedy: &str) {
        self.closed = true;
        self.closes_host |= closes_host(entry);
        self.report(
            Reason::RouteClosed,
            entry,
            format!("{cause}, so {}: {remedy}", consequence(entry)),
        );
    }

    pub fn snippet(&mut self, key: Key<Source>, context: Context, inherited: &[String]) -> Snippet {
        let Some(source) = self.own().text(key.entry) else { return Snippet::default() };
        if !self.config.values.is(settings::ALLOW_SNIPPET_ANNOTATIONS) {
            self.close(
                key.entry,
                "the ConfigMap's allow-snippet-annotations is false",
                "use annotations in its place",
            );
            return Snippet::default();
        }
        let snippet = snippet::translate(source, context, inherited).unwrap_or_else(|remedy| {
            self.close(key.entry, "the snippet cannot be translated", &remedy);
            Snippet::default()
        });
        if let Some(first) = snippet.dropped.first() {
            let message = format!(
                "{first} and any like it have no effect, while the rest applies; remove them"
            );
            self.report(Reason::UnsupportedAnnotation, key.entry, message);
        }
        snippet
    }
}
