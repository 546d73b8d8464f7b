//! The Secrets and ConfigMaps that annotations name.

use hawser_model::script::Text;
use hawser_model::{HeaderName, QualifiedName};
use hawser_nginx::catalogue::annotations::AUTH_PROXY_SET_HEADERS;
use hawser_nginx::catalogue::types::Reference;
use hawser_nginx::catalogue::{Entry, Key, settings};
use hawser_nginx::quoted;
use hawser_nginx::values::{scalars, variables};

use super::builder::Builder;
use crate::engine::Waiting;
use crate::report::Reason;
use crate::resources::Secret;

const MAX_HEADERS: usize = 100;

impl<'a> Builder<'a, '_> {
    /// Returns `None` if the annotation is unset, or if it names an object that may not be read,
    /// which closes the routes.
    fn reference(&mut self, key: Key<Reference>) -> Option<QualifiedName> {
        let (entry, own) = (key.entry, self.namespace?);
        let (namespace, name) = self.own().own(key)?;
        let namespace = namespace.unwrap_or(own.clone());
        if namespace != *own && !self.config.values.is(settings::ALLOW_CROSS_NAMESPACE_RESOURCES) {
            let remedy = "copy it to this namespace, or have allow-cross-namespace-resources set in the ConfigMap";
            self.close(entry, format_args!("{namespace}/{name} is in another namespace"), remedy);
            return None;
        }
        Some(QualifiedName { namespace, name })
    }

    /// Takes from the Secret what `pick` chooses. An `Err` from `pick` finishes the sentence
    /// "Secret NAME ...", and closes the routes.
    pub(super) fn secret<T>(
        &mut self,
        key: Key<Reference>,
        remedy: &str,
        pick: impl FnOnce(&'a Secret) -> Result<T, &'a String>,
    ) -> Result<Option<T>, Waiting> {
        let entry = key.entry;
        let Some(name) = self.reference(key) else { return Ok(None) };
        let picked = pick(self.reader.secret(&name)?);
        Ok(picked
            .map_err(|cause| self.close(entry, format_args!("Secret {name} {cause}"), remedy))
            .ok())
    }

    /// A ConfigMap's entries as headers. Their values may hold variables.
    pub(super) fn header_map(
        &mut self,
        key: Key<Reference>,
    ) -> Result<Vec<(HeaderName, Text)>, Waiting> {
        let entry: &Entry = key.entry;
        let Some(name) = self.reference(key) else { return Ok(Vec::new()) };
        let config_map = match self.reader.config_map(&name)? {
            Ok(config_map) => config_map,
            Err(cause) => {
                self.close(
                    entry,
                    format_args!("ConfigMap {name} {cause}"),
                    "create it or correct the name",
                );
                return Ok(Vec::new());
            }
        };
        let mut headers = Vec::new();
        for (header, value) in &config_map.data {
            match scalars::header_name(header).and_then(|header| {
                // An auth service decides by what it is shown.
                if entry.name == AUTH_PROXY_SET_HEADERS.entry.name {
                    variables::check_known(value, &self.variables)?;
                }
                for warning in variables::check_shown(value, &self.variables)? {
                    self.report(Reason::InvalidAnnotation, entry, warning);
                }
                Ok((header, variables::line(value.trim())?))
            }) {
                Ok(header) if headers.len() < MAX_HEADERS => headers.push(header),
                outcome => {
                    let remedy =
                        outcome.err().unwrap_or(format!("list at most {MAX_HEADERS} headers"));
                    self.close(
                        entry,
                        format_args!("{} of ConfigMap {name} cannot be used", quoted(header)),
                        &remedy,
                    );
                    break;
                }
            }
        }
        Ok(headers)
    }
}
