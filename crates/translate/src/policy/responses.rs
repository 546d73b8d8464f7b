//! Changes to a response on its way to the client.

use hawser_model::policy::{Replacements, Throttle};
use hawser_model::script::{Edit, Matcher, Place, ResponseEdit, Text};
use hawser_nginx::catalogue::annotations::*;

use super::builder::Builder;

fn fixed(text: &Text) -> Option<hawser_model::HeaderValue> {
    text.is_constant().then(|| text.with_placeholders("").parse().ok()).flatten()
}

impl Builder<'_, '_> {
    pub(super) fn replacements(&self) -> Option<Box<Replacements>> {
        let all = Replacements {
            location: self
                .redirect_pair()
                .and_then(|(from, to)| Some((fixed(&from)?, fixed(&to)?))),
            cookie_domain: self.get(PROXY_COOKIE_DOMAIN).flatten(),
            cookie_path: self.get(PROXY_COOKIE_PATH).flatten(),
        };
        (all != Replacements::default()).then(|| Box::new(all))
    }

    /// The proxy replaces fixed text by itself, and leaves text with variables to a script.
    pub(super) fn variable_redirect(&self) -> Option<Edit> {
        let (from, to) =
            self.redirect_pair().filter(|(from, to)| !(from.is_constant() && to.is_constant()))?;
        Some(Edit::Response(ResponseEdit::Replace {
            place: Place::Redirect,
            from: Matcher::Text(from),
            to,
        }))
    }

    fn redirect_pair(&self) -> Option<(Text, Text)> {
        self.get(PROXY_REDIRECT_FROM).flatten().zip(self.get(PROXY_REDIRECT_TO).flatten())
    }

    pub(super) fn throttle(&self) -> Option<Throttle> {
        // A GiB a second is as good as no limit, and still fits HAProxy's 32 bits.
        const MAX_KIB_PER_SECOND: u32 = 1 << 20;
        let kib_per_second = self.get(LIMIT_RATE).filter(|rate| *rate > 0)?;
        Some(Throttle {
            bytes_per_second: kib_per_second.min(MAX_KIB_PER_SECOND) * 1024,
            unthrottled_bytes: u64::from(self.get(LIMIT_RATE_AFTER).unwrap_or_default()) * 1024,
        })
    }
}
