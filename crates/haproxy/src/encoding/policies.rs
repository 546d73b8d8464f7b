//! A policy as the entry, `NAME=VALUE&...`, that the rules under `templates/parts/policy` read.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hawser_model::policy::{
    Affinity, ClientCheck, ClientVerification, Cors, ErrorPages, Filters, HashKey, Hashing, Limits,
    PathEdit, Replacements,
};
use hawser_model::script::{Script, Variable};
use hawser_model::tracing::{RouteTracing, TraceMode};
use hawser_model::{Digest, HeaderName, HeaderValue, Policy, Shared};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::contract::{Param, ParamValue};
use super::effects::{self, Variables};
use super::entry::Entry;
use super::stages::Pass;
use super::{admissions, backends};

pub const MAP: &str = "maps/policies.map";
/// Stands for a route's policy where it has none.
pub const NONE: &str = "-";

/// Larger effects are left to the agent, so that every entry fits a runtime command.
const MAX_EFFECT_BYTES: usize = 8 << 10;
/// The leaky buckets count in tens of microseconds, so that 32 bits hold about twelve hours.
const TICKS_PER_SECOND: u64 = 100_000;
/// HAProxy forgets a bucket after an hour.
const LONGEST_BURST: u64 = 3600 * TICKS_PER_SECOND;

/// The model's zero, for unlimited, becomes the largest number that HAProxy compares.
pub fn body_limit(bytes: u64) -> u64 {
    const UNLIMITED: u64 = i64::MAX as u64;
    if bytes == 0 { UNLIMITED } else { bytes.min(UNLIMITED) }
}

/// HAProxy's clock wraps at 32 bits, so a timeout is kept well below that, at about twelve days.
pub fn milliseconds(timeout: Duration) -> u32 {
    timeout.as_millis().min(i32::MAX as u128 / 2) as u32
}

/// The policy's own entry comes last, so that whatever it leads to is there before it.
pub fn entries(policy: &Shared<Policy>) -> Vec<Entry> {
    let digest = policy.digest();
    let constant = policy.script.as_deref().and_then(constant_effects);
    let mut entries = Vec::new();
    for (variable, value) in constant.iter().flatten().filter(|(_, value)| !value.is_empty()) {
        entries.push(Entry::new(
            MAP,
            format!("{digest}.{}", variable.name()),
            STANDARD.encode(value),
        ));
    }
    let of_service = policy.error_pages.iter().flat_map(|pages| &pages.statuses);
    let of_script = policy
        .script
        .iter()
        .flat_map(|script| script.error_pages())
        .flat_map(|page| &page.statuses);
    let sources = of_service
        .map(|it| (it, ParamValue::All))
        .chain(of_script.map(|it| (it, ParamValue::Script)));
    for (status, source) in BTreeMap::from_iter(sources) {
        entries.push(Entry::new(MAP, format!("{status}.{digest}"), source));
    }
    entries.push(Entry::new(MAP, digest, Params::of(policy, constant.as_ref()).0));
    entries
}

pub fn cors_entries(cors: &Shared<Cors>) -> Vec<Entry> {
    let headers = headers_entry(cors.digest(), &cors.headers);
    let origins = cors.origins.iter().flatten();
    origins
        .map(|origin| Entry::new(MAP, format!("{}:{}", cors.digest(), origin.as_str()), 1))
        .chain([headers])
        .collect()
}

pub fn headers_entry(digest: Digest, headers: &[(HeaderName, HeaderValue)]) -> Entry {
    let headers = headers.iter().map(|(name, value)| (name, value.as_str().as_bytes()));
    Entry::new(MAP, digest, STANDARD.encode(effects::header_block(headers)))
}

/// The same three characters are encoded in a request's path by `normalising.tera`.
pub fn path_as_key(path: &str) -> String {
    path.replace('%', "%25").replace(' ', "%20").replace('?', "%3F")
}

/// Returns `None` if the agent must run the script.
fn constant_effects(script: &Script) -> Option<Variables> {
    let variables = effects::variables(&script.constant()?, "rule");
    variables.iter().all(|(_, value)| value.len() <= MAX_EFFECT_BYTES).then_some(variables)
}

struct Params(String);

impl Params {
    fn of(policy: &Policy, constant_effects: Option<&Variables>) -> Self {
        let Policy {
            client_check,
            reroute,
            tracing,
            header_limit,
            body_limit: body,
            stream_body,
            cors,
            script,
            filters,
            redirect_with_port,
            tls_backend,
            canary,
            fallback,
            limits,
            access,
            auth,
            mirror,
            affinity,
            hashing,
            connect_timeout,
            idle_timeout,
            resend_any_method,
            close_backend_connection,
            error_pages,
            replacements,
            throttle,
            // This decides the size of the whole process's buffers.
            header_room: _,
            // The route's own value says this, since only that reaches the log.
            unlogged: _,
        } = policy;
        let mut params = Self(NONE.to_owned());
        if let Pass::Short { last, keeps_response } = Pass::of(policy) {
            params.put(Param::Last, last);
            params.flag(Param::KeepsResponse, keeps_response);
        }
        params.flag(Param::Script, script.is_some() && constant_effects.is_none());
        params.put(Param::Effects, constant_effects.map(effects::bits));

        params.flag(Param::Reroute, reroute.is_some());
        tracing.iter().for_each(|tracing| params.tracing(tracing));
        params.flag(
            Param::Facts,
            reroute.is_some() || policy.variables().any(Variable::is_of_connection),
        );
        let for_script = script.as_ref().is_some_and(|script| script.acts_on_response());
        let for_pages = error_pages.as_ref().is_some_and(|pages| pages.watches_responses());
        params.put(
            Param::Relay,
            for_script.then_some(ParamValue::Always).or(for_pages.then_some(ParamValue::IfFree)),
        );
        client_check.iter().for_each(|check| params.client_check(check));
        params.flag(Param::LargeHeaders, header_limit.is_some());
        params.put(Param::Body, body.map(body_limit));
        params.flag(Param::RedirectPort, *redirect_with_port);
        limits.iter().for_each(|limits| params.limits(limits));
        params.put(Param::Access, access.as_ref().map(Shared::digest));
        params.put(
            Param::Auth,
            auth.as_ref()
                .map(|auth| if auth.satisfy_any { ParamValue::Any } else { ParamValue::All }),
        );

        params.flag(Param::Remember, admissions::can_be_remembered(policy));

        params.put(Param::TlsBackend, tls_backend.as_deref().map(backends::name));
        params.put(Param::Fallback, fallback.as_deref().map(backends::name));
        params.put(Param::Canary, canary.as_ref().map(|canary| backends::name(&canary.backend)));
        let tls_canary = canary.as_ref().and_then(|canary| canary.tls_backend.as_ref());
        params.put(Param::TlsCanary, tls_canary.map(backends::name));
        params.put(Param::Share, canary.as_ref().map(|canary| canary.per_million));
        affinity.iter().for_each(|affinity| params.affinity(affinity));
        hashing.iter().for_each(|hashing| params.hashing(*hashing));
        params.put(Param::Connect, connect_timeout.map(milliseconds));
        params.put(Param::Idle, idle_timeout.map(milliseconds));
        params.put(Param::ClientIdle, idle_timeout.filter(|_| *stream_body).map(milliseconds));
        params.flag(Param::Stream, *stream_body);
        params.flag(Param::Resend, *resend_any_method);
        params.flag(Param::Close, *close_backend_connection);
        let mirrored = mirror
            .as_ref()
            .map(|mirror| if mirror.with_body { ParamValue::Body } else { ParamValue::Headers });
        params.put(Param::Mirror, mirrored);

        params.put(Param::Cors, cors.as_ref().map(Shared::digest));
        params.flag(Param::AnyOrigin, cors.as_ref().is_some_and(|cors| cors.origins.is_none()));
        filters.iter().for_each(|filters| params.filters(filters));
        error_pages.iter().for_each(|pages| params.error_pages(pages));
        replacements.iter().for_each(|replacements| params.replacements(replacements));
        params.put(Param::Throttle, throttle.map(|throttle| throttle.bytes_per_second));
        params.put(Param::ThrottleAbove, throttle.map(|throttle| throttle.unthrottled_bytes));
        params
    }

    fn put(&mut self, param: Param, value: Option<impl Display>) {
        if let Some(value) = value {
            let _ = write!(self.0, "&{}={value}", param.name());
        }
    }

    fn flag(&mut self, param: Param, is_set: bool) {
        self.put(param, is_set.then_some(1));
    }

    /// A tenant's text is percent-encoded, so that it cannot start another parameter.
    fn text(&mut self, param: Param, value: Option<&HeaderValue>) {
        self.put(param, value.map(|text| utf8_percent_encode(text.as_str(), NON_ALPHANUMERIC)));
    }

    fn tracing(&mut self, tracing: &RouteTracing) {
        let mode = match tracing.mode {
            TraceMode::Off => ParamValue::Off,
            TraceMode::Continue => ParamValue::Join,
            TraceMode::Restart => ParamValue::Restart,
        };
        self.put(Param::Tracing, Some(mode));
        self.text(Param::SpanName, tracing.span_name.as_ref());
    }

    fn client_check(&mut self, check: &ClientCheck) {
        let passes = match check.verification {
            ClientVerification::Required => ParamValue::Trusted,
            ClientVerification::Optional => ParamValue::Optional,
            ClientVerification::Any => ParamValue::Any,
        };
        self.put(Param::Client, Some(passes));
        self.put(Param::ClientCa, Some(check.ca));
        self.flag(Param::PassCertificate, check.pass_certificate);
        self.text(Param::ClientError, check.error_page.as_ref());
    }

    fn filters(&mut self, filters: &Filters) {
        let Filters { cors, path, redirect, mirrors: _, deadline } = filters;
        if let Some(cors) = cors {
            self.put(Param::CorsFilter, Some(cors.digest()));
            self.flag(Param::AnyOrigin, cors.origins.is_none());
            self.flag(Param::AnyMethod, cors.any_method);
            self.flag(Param::AnyHeader, cors.any_header);
        }
        if let Some(PathEdit { start, replaced_prefix }) = path {
            self.text(Param::Path, Some(start));
            let prefix = replaced_prefix.as_deref();
            self.put(Param::Prefix, prefix.map(|it| utf8_percent_encode(it, NON_ALPHANUMERIC)));
            self.put(Param::Cut, prefix.map(|it| path_as_key(it).len()));
        }
        if let Some(redirect) = redirect {
            self.put(Param::Redirect, Some(redirect.status));
            self.put(Param::ToScheme, Some(redirect.scheme()));
            self.put(Param::ToHost, redirect.host.as_ref());
            self.put(Param::ToPort, redirect.port.map(|port| format!(":{port}")));
        }
        let share = filters.mirrored_per_million();
        self.put(Param::Mirror, share.map(|_| ParamValue::Body));
        self.put(Param::MirrorShare, share);
        self.put(Param::Deadline, deadline.map(milliseconds));
    }

    fn limits(&mut self, limits: &Limits) {
        self.flag(Param::Limits, true);
        for (rate, seconds, step_param, burst_param) in [
            (limits.per_second, 1, Param::SecondStep, Param::SecondBurst),
            (limits.per_minute, 60, Param::MinuteStep, Param::MinuteBurst),
        ] {
            let Some(rate) = rate else { continue };
            let step = (seconds * TICKS_PER_SECOND / u64::from(rate.requests.max(1))).max(1);
            self.put(step_param, Some(step));
            self.put(burst_param, Some(LONGEST_BURST.min(step * u64::from(rate.burst))));
        }
        self.put(Param::Connections, limits.connections);
        self.put(Param::Exempt, limits.exempt.as_ref().map(Shared::digest));
    }

    fn affinity(&mut self, affinity: &Affinity) {
        self.text(Param::Cookie, Some(&affinity.cookie));
        self.text(Param::CookieAttributes, Some(&affinity.attributes));
        self.put(Param::CookieExpires, affinity.expires.map(|lifetime| lifetime.as_secs()));
        self.flag(Param::CookieSecure, affinity.always_secure);
        self.flag(Param::CookieSameSite, affinity.same_site_none_where_understood);
        self.flag(Param::StickyCanary, affinity.sticky_canary);
    }

    fn hashing(&mut self, hashing: Hashing) {
        let key = match hashing.key {
            HashKey::Target => ParamValue::Target,
            HashKey::Client => ParamValue::Client,
            HashKey::FromScript => ParamValue::Script,
        };
        self.put(Param::Hash, Some(key));
        self.put(Param::Spread, Some(hashing.spread).filter(|spread| *spread > 1));
    }

    fn error_pages(&mut self, pages: &ErrorPages) {
        let backend = pages.backend.as_ref().map_or(backends::NOT_FOUND.to_owned(), backends::name);
        self.put(Param::Pages, Some(backend));
    }

    fn replacements(&mut self, replacements: &Replacements) {
        for (pair, from_param, to_param) in [
            (&replacements.location, Param::LocationFrom, Param::LocationTo),
            (&replacements.cookie_domain, Param::DomainFrom, Param::DomainTo),
            (&replacements.cookie_path, Param::PathFrom, Param::PathTo),
        ] {
            self.text(from_param, pair.as_ref().map(|(from, _)| from));
            self.text(to_param, pair.as_ref().map(|(_, to)| to));
        }
    }
}
