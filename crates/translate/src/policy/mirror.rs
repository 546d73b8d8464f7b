//! Copies of requests for another service.

use hawser_model::Shared;
use hawser_model::policy::Mirror;
use hawser_nginx::catalogue::annotations::*;
use hawser_nginx::catalogue::settings;

use super::builder::Builder;

impl Builder<'_, '_> {
    pub(super) fn mirror(&self) -> Option<Shared<Mirror>> {
        Some(Shared::new(Mirror {
            url: self.get(MIRROR_TARGET)?,
            host: self.get(MIRROR_HOST),
            with_body: self.is(MIRROR_REQUEST_BODY),
            allow_local: self.config.values.is(settings::ALLOW_LOCAL_URLS),
        }))
    }
}
