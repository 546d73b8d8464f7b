//! What answers for a Service that has no pods, or whose answer is an error.

use hawser_model::policy::ErrorPages;

use hawser_model::{BackendId, QualifiedName};
use hawser_nginx::catalogue::annotations::*;

use super::builder::Builder;
use crate::options::Options;

impl Builder<'_, '_> {
    pub(super) fn fallback(&self) -> Option<Box<BackendId>> {
        self.own_default_backend().map(Box::new)
    }

    pub(super) fn error_pages(&self) -> Option<Box<ErrorPages>> {
        let statuses = self.get(CUSTOM_HTTP_ERRORS).filter(|statuses| !statuses.is_empty())?;
        Some(Box::new(ErrorPages {
            backend: self
                .own_default_backend()
                .or_else(|| self.reader.options.default_backend_id()),
            statuses,
            intercept: !self.is(DISABLE_PROXY_INTERCEPT_ERRORS),
        }))
    }

    fn own_default_backend(&self) -> Option<BackendId> {
        let service =
            QualifiedName { namespace: self.namespace?.clone(), name: self.get(DEFAULT_BACKEND)? };
        Some(BackendId::new(service, Options::FIRST_PORT.into()))
    }
}
