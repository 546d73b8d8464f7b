//! What every feature needs in order to read its annotations and to report on them.

use hawser_model::Name;
use hawser_nginx::catalogue::types::{Source, Type};
use hawser_nginx::catalogue::{Entry, Key, Trait, Values, annotations, settings};
use hawser_nginx::snippet::{self, Context, Snippet};
use hawser_nginx::values::variables::check_known;

use super::annotations::{Annotations, closes_host, consequence};
use crate::config_map::{GlobalConfig, effect_of};
use crate::report::{Reason, Subject};
use crate::resources::Reader;

pub struct Builder<'a, 'r> {
    pub reader: &'r mut Reader<'a>,
    pub config: &'a GlobalConfig,
    pub annotations: &'a Annotations,
    /// The annotations' values, and those that the snippets' directives amount to.
    pub values: Values,
    /// The variables that some snippet, table or path assigns.
    pub variables: Vec<String>,
    pub subject: &'a Subject,
    /// `None` for the policy of objects that have no annotations.
    pub namespace: Option<&'a Name>,
    /// Some protection cannot be applied, so the object's routes must answer 503.
    pub closed: bool,
    /// That protection was meant for whole hosts.
    pub closes_host: bool,
}

impl<'a> Builder<'a, '_> {
    pub fn own(&self) -> &Values {
        &self.values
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

    /// Takes out the annotations that read a variable which nothing assigns.
    pub fn check_variables(&mut self) {
        for entry in annotations::entries().filter(|entry| entry.takes_variables()) {
            let Some(Err(remedy)) =
                self.values.text(entry).map(|raw| check_known(raw, &self.variables))
            else {
                continue;
            };
            self.values.remove(entry);
            if entry.has(Trait::Protects) {
                self.close(entry, "it cannot be used", &remedy);
            } else {
                self.report(
                    Reason::InvalidAnnotation,
                    entry,
                    format!("it cannot be used, so the default applies: {remedy}"),
                );
            }
        }
    }

    pub fn snippet(&mut self, key: Key<Source>, context: Context) -> Snippet {
        let Some(source) = self.annotations.values.text(key.entry) else {
            return Snippet::default();
        };
        if !self.config.values.is(settings::ALLOW_SNIPPET_ANNOTATIONS) {
            self.close(
                key.entry,
                "the ConfigMap's allow-snippet-annotations is false",
                "use annotations in its place",
            );
            return Snippet::default();
        }
        let snippet =
            snippet::translate(source, context, &self.variables).unwrap_or_else(|errors| {
                for remedy in errors {
                    self.close(key.entry, "the snippet cannot be translated", &remedy);
                }
                Snippet::default()
            });
        for (loss, message) in snippet.losses() {
            let problem = self.subject.problem(
                Reason::UnsupportedAnnotation,
                self.annotations.field(key.entry),
                message,
            );
            self.reader.problems.push(problem.with_effect(effect_of(loss)));
        }
        self.variables.extend(snippet.variables.iter().cloned());
        snippet
    }
}
