//! Cross-origin resource sharing.

use hawser_model::policy::Cors;
use hawser_model::{HeaderName, Shared};
use hawser_nginx::catalogue::annotations::*;

use super::builder::Builder;

impl Builder<'_, '_> {
    pub(super) fn cors(&self) -> Option<Shared<Cors>> {
        let headers = [
            (
                "access-control-allow-credentials",
                self.is(CORS_ALLOW_CREDENTIALS).then(|| "true".parse().ok()).flatten(),
            ),
            ("access-control-allow-methods", self.get(CORS_ALLOW_METHODS)),
            ("access-control-allow-headers", self.get(CORS_ALLOW_HEADERS)),
            ("access-control-expose-headers", self.get(CORS_EXPOSE_HEADERS)),
            (
                "access-control-max-age",
                self.get(CORS_MAX_AGE).and_then(|age| age.as_secs().to_string().parse().ok()),
            ),
        ];
        let headers =
            headers.into_iter().filter_map(|(name, value)| Some((HeaderName::known(name), value?)));
        self.is(ENABLE_CORS).then(|| {
            Shared::new(Cors {
                origins: self.get(CORS_ALLOW_ORIGIN).flatten(),
                headers: headers.collect(),
            })
        })
    }
}
