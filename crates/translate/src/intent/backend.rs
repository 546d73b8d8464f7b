//! How pods are chosen and spoken to.

use hawser_model::policy::{Affinity, ErrorPages, HashKey, Hashing, Replacements, Throttle};
use hawser_model::script::{Edit, Part, Step, Test, Text, Variable};
use hawser_model::{
    BackendId, BackendMode, BackendTls, Balance, Policy, Protocol, QualifiedName, Retry, RetryOn,
    Shared,
};

use super::Builder;
use crate::Options;
use crate::cluster::Waiting;
use crate::table::annotations::*;
use crate::values::Speech;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CanaryRule {
    pub steps: Part,
    pub per_million: u32,
    /// Whether the main route's affinity extends to it.
    pub is_sticky: bool,
}

impl Builder<'_, '_> {
    /// Fills in the policy's part, and returns the modes for all requests and for those over TLS.
    pub(super) fn backend(
        &mut self,
        policy: &mut Policy,
    ) -> Result<(Shared<BackendMode>, Option<Shared<BackendMode>>), Waiting> {
        let speech = self
            .get(BACKEND_PROTOCOL)
            .unwrap_or(Speech { protocol: Protocol::Http1, tls: Some(false) });
        // A gRPC stream may wait for an answer before it ends.
        policy.stream_body |= speech.protocol == Protocol::Http2;
        policy.affinity = self.affinity();
        policy.hashing = self.hashing().filter(|_| policy.affinity.is_none());
        policy.close_backend_connection = self.is(CONNECTION_PROXY_HEADER);
        policy.replacements = self.replacements();
        policy.throttle = self.get(LIMIT_RATE).filter(|rate| *rate > 0).map(|rate| Throttle {
            bytes_per_second: rate.min(1 << 20) << 10,
            spare_up_to: u64::from(self.get(LIMIT_RATE_AFTER).unwrap_or_default()) << 10,
        });
        self.stand_ins(policy);
        let balance = match (&policy.affinity, policy.hashing) {
            (Some(_), _) => Balance::Cookie,
            (_, Some(_)) => Balance::Hash,
            _ => self.get(LOAD_BALANCE).unwrap_or(Balance::RoundRobin),
        };
        let clear = BackendMode {
            protocol: speech.protocol,
            tls: None,
            balance,
            retry: self.retry(policy),
            via_service_address: self.is(SERVICE_UPSTREAM),
        };
        if speech.tls == Some(false) {
            return Ok((Shared::new(clear), None));
        }
        let secure = Shared::new(BackendMode { tls: Some(self.backend_tls()?), ..clear.clone() });
        Ok(if speech.tls.is_some() { (secure, None) } else { (Shared::new(clear), Some(secure)) })
    }

    fn backend_tls(&mut self) -> Result<BackendTls, Waiting> {
        let remedy = "put the CA in its ca.crt, and any client certificate in tls.crt and tls.key";
        let verifies = self.is(PROXY_SSL_VERIFY);
        let found = self.secret(PROXY_SSL_SECRET, remedy, |secret| {
            let identity = secret
                .certificate
                .as_ref()
                .map(Some)
                .or_else(|cause| if secret.has_key { Err(cause) } else { Ok(None) })?;
            let trust =
                if verifies || identity.is_none() { Some(secret.trust.as_ref()?) } else { None };
            Ok((trust, identity))
        })?;
        let Some((trust, identity)) = found else { return Ok(BackendTls::default()) };
        Ok(BackendTls {
            trust: trust.filter(|_| verifies).cloned(),
            identity: identity
                .map(|identity| Shared::new(hawser_model::Certificate::clone(identity))),
            name: self.get(PROXY_SSL_NAME),
            send_name: self.is(PROXY_SSL_SERVER_NAME),
            versions: self.get(PROXY_SSL_PROTOCOLS),
            ciphers: self.get(PROXY_SSL_CIPHERS),
        })
    }

    fn retry(&self, policy: &mut Policy) -> Retry {
        let causes = self.get(PROXY_NEXT_UPSTREAM);
        policy.resend_any_method = causes.as_ref().is_some_and(|causes| causes.any_method);
        let mut tries =
            self.get(PROXY_NEXT_UPSTREAM_TRIES).filter(|tries| *tries > 0).unwrap_or(u32::MAX);
        if let Some(allowed) =
            self.get(PROXY_NEXT_UPSTREAM_TIMEOUT).filter(|allowed| !allowed.is_zero())
        {
            let usual = self.globals.settings.timeouts;
            let each = policy
                .connect_timeout
                .unwrap_or(usual.connect)
                .min(policy.idle_timeout.unwrap_or(usual.backend));
            tries = tries.min(allowed.div_duration_f64(each).ceil() as u32);
        }
        match causes.map(|causes| causes.on) {
            None => Retry::new(RetryOn::FailedConnection, tries),
            Some(Some(on)) => Retry::new(on, tries),
            Some(None) => Retry::new(RetryOn::FailedConnection, 1),
        }
    }

    /// What answers for a Service that cannot, or whose answer is an error.
    fn stand_ins(&self, policy: &mut Policy) {
        let service = self
            .namespace
            .cloned()
            .zip(self.get(DEFAULT_BACKEND))
            .map(|(namespace, name)| QualifiedName { namespace, name });
        let own = service.map(|service| BackendId::new(service, Options::FIRST_PORT.into()));
        let statuses = self.get(CUSTOM_HTTP_ERRORS).unwrap_or_default();
        // With 503 among them, it is told that it serves an error page.
        policy.fallback = own
            .clone()
            .filter(|_| statuses.iter().all(|status| status.code() != 503))
            .map(Box::new);
        policy.error_pages = (!statuses.is_empty()).then(|| {
            let backend = own.or_else(|| self.reader.options.default_backend_id());
            Box::new(ErrorPages {
                backend,
                statuses,
                intercept: !self.is(DISABLE_PROXY_INTERCEPT_ERRORS),
            })
        });
    }

    fn affinity(&self) -> Option<Box<Affinity>> {
        self.get(AFFINITY).filter(|by_cookie| *by_cookie)?;
        let same_site = self.get(SESSION_COOKIE_SAMESITE);
        let is_conditional =
            same_site == Some("None") && self.is(SESSION_COOKIE_CONDITIONAL_SAMESITE_NONE);
        let attributes = [
            self.get(SESSION_COOKIE_PATH).map(|path| format!("; Path={path}")),
            self.get(SESSION_COOKIE_DOMAIN).map(|domain| format!("; Domain={domain}")),
            self.get(SESSION_COOKIE_MAX_AGE).map(|age| format!("; Max-Age={}", age.as_secs())),
            Some("; HttpOnly".to_owned()),
            same_site.filter(|_| !is_conditional).map(|value| format!("; SameSite={value}")),
        ];
        Some(Box::new(Affinity {
            cookie: self.get(SESSION_COOKIE_NAME)?,
            attributes: String::from_iter(attributes.into_iter().flatten()).parse().ok()?,
            expires: self.get(SESSION_COOKIE_EXPIRES),
            always_secure: self.is(SESSION_COOKIE_SECURE),
            same_site_none_where_understood: is_conditional,
            pins_canary: self.is(AFFINITY_CANARY_BEHAVIOR),
        }))
    }

    fn hashing(&self) -> Option<Hashing> {
        let key = match self.get(UPSTREAM_HASH_BY)? {
            text if text == Variable::Target.into() => HashKey::Target,
            text if text == Variable::Client.into() => HashKey::Client,
            _ => HashKey::FromScript,
        };
        let size =
            self.get(UPSTREAM_HASH_BY_SUBSET_SIZE).filter(|_| self.is(UPSTREAM_HASH_BY_SUBSET));
        Some(Hashing { key, spread: size.unwrap_or(1) })
    }

    pub(super) fn hash_step(&self, hashing: Option<Hashing>) -> Option<Step> {
        hashing.filter(|hashing| hashing.key == HashKey::FromScript)?;
        Some(Step::always(Edit::HashBy(self.get(UPSTREAM_HASH_BY)?)))
    }

    fn replacements(&self) -> Option<Box<Replacements>> {
        let all = Replacements {
            location: self
                .get(PROXY_REDIRECT_FROM)
                .flatten()
                .zip(self.get(PROXY_REDIRECT_TO).flatten()),
            cookie_domain: self.get(PROXY_COOKIE_DOMAIN).flatten(),
            cookie_path: self.get(PROXY_COOKIE_PATH).flatten(),
        };
        (all != Replacements::default()).then(|| Box::new(all))
    }

    pub(super) fn canary(&self) -> CanaryRule {
        let equals = |subject: &Variable, value: &str, chosen| {
            Step::when(subject.clone(), Test::Equals(Text::literal(value)), Edit::Canary(chosen))
        };
        let by_word = |subject: Variable| {
            vec![equals(&subject, "always", true), equals(&subject, "never", false)]
        };
        let header = self.get(CANARY_BY_HEADER).map(|name| {
            Variable::Header(name.as_str().to_ascii_lowercase().replace('_', "-").into())
        });
        let mut steps =
            match (header, self.get(CANARY_BY_HEADER_VALUE), self.get(CANARY_BY_HEADER_PATTERN)) {
                (None, _, _) => Vec::new(),
                (Some(header), Some(value), _) => vec![equals(&header, value.as_str(), true)],
                (Some(header), _, Some(pattern)) => {
                    vec![Step::when(header, Test::Matches(pattern), Edit::Canary(true))]
                }
                (Some(header), None, None) => by_word(header),
            };
        steps.extend(
            self.get(CANARY_BY_COOKIE)
                .into_iter()
                .flat_map(|name| by_word(Variable::Cookie(name.as_str().into()))),
        );
        steps.extend(self.hash_step(self.hashing()));
        let total = u64::from(self.get(CANARY_WEIGHT_TOTAL).unwrap_or_default().max(100));
        let weight = u64::from(self.get(CANARY_WEIGHT).unwrap_or_default()).min(total);
        CanaryRule {
            steps: Shared::new(steps),
            per_million: (weight * 1_000_000).div_ceil(total) as u32,
            is_sticky: self.is(AFFINITY_CANARY_BEHAVIOR),
        }
    }
}
