//! The Secrets and ConfigMaps that annotations name.

use hawser_model::script::Text;
use hawser_model::{HeaderName, QualifiedName};

use super::Builder;
use crate::cluster::Waiting;
use crate::objects::Secret;
use crate::problem::quoted;
use crate::table::{Entry, Key, settings};
use crate::values::{Reference, scalars, variables};

impl<'a> Builder<'a, '_> {
    /// `None` if it is unset, or if its routes have just been closed for it.
    fn reference(&mut self, key: Key<Reference>) -> Option<QualifiedName> {
        let (entry, own) = (key.0, self.namespace?);
        let (namespace, name) = self.own().own(key)?;
        let namespace = namespace.unwrap_or(own.clone());
        if namespace != *own && !self.globals.values.is(settings::ALLOW_CROSS_NAMESPACE_RESOURCES) {
            let remedy = "copy it to this namespace, or have allow-cross-namespace-resources set in the ConfigMap";
            self.close(entry, format_args!("{namespace}/{name} is in another namespace"), remedy);
            return None;
        }
        Some(QualifiedName { namespace, name })
    }

    /// `pick`'s `Err` finishes the sentence "Secret NAME ...".
    pub(super) fn secret<T>(
        &mut self,
        key: Key<Reference>,
        remedy: &str,
        pick: impl FnOnce(&'a Secret) -> Result<T, &'a String>,
    ) -> Result<Option<T>, Waiting> {
        let entry = key.0;
        let Some(name) = self.reference(key) else { return Ok(None) };
        let picked = pick(self.reader.secret(&name)?);
        Ok(picked
            .map_err(|cause| self.close(entry, format_args!("Secret {name} {cause}"), remedy))
            .ok())
    }

    /// A ConfigMap's entries as headers. Their values may hold the variables of `own`, too.
    pub(super) fn header_map(
        &mut self,
        key: Key<Reference>,
        own: &[&str],
    ) -> Result<Vec<(HeaderName, Text)>, Waiting> {
        let entry: &Entry = key.0;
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
            match scalars::header_name(header)
                .and_then(|header| Ok((header, variables::line(value.trim(), own)?)))
            {
                Ok(header) if headers.len() < 100 => headers.push(header),
                outcome => {
                    let remedy = outcome.err().unwrap_or("list at most 100 headers".to_owned());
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
