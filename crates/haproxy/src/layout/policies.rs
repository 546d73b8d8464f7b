//! A policy as the record, `NAME=VALUE&...`, that the rules under `templates/parts/policy` read.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};
use std::net::IpAddr;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hawser_model::policy::{Access, Affinity, Cors, Demand, HashKey, Limits, Verdict};
use hawser_model::{HeaderValue, Policy, Shared};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Entry, backends};
use crate::agent;

pub const MAP: &str = "maps/policies.map";
pub const RANGES_MAP: &str = "maps/ranges.map";
/// Stands for a route's policy where it has none.
pub const NONE: &str = "-";

/// Larger effects are left to the agent, so that every entry fits a runtime command.
const MAX_EFFECT_BYTES: usize = 8 << 10;
/// The buckets count in tens of microseconds, and are forgotten after an hour.
const TICKS_PER_SECOND: u64 = 100_000;
const LONGEST_BURST: u64 = 3600 * TICKS_PER_SECOND;

/// Whether `simple-routes.tera` does all that it asks.
pub fn is_simple(policy: &Policy) -> bool {
    let simple = Policy {
        header_room: policy.header_room,
        body_limit: policy.body_limit,
        connect_timeout: policy.connect_timeout,
        idle_timeout: policy.idle_timeout,
        stream_body: policy.stream_body && policy.idle_timeout.is_none(),
        resend_any_method: policy.resend_any_method,
        unlogged: policy.unlogged,
        ..Policy::default()
    };
    *policy == simple
}

pub fn body_limit(bytes: u64) -> u64 {
    const UNLIMITED: u64 = i64::MAX as u64;
    if bytes == 0 { UNLIMITED } else { bytes.min(UNLIMITED) }
}

pub fn milliseconds(timeout: Duration) -> u32 {
    timeout.as_millis().min(i32::MAX as u128 / 2) as u32
}

struct Record(String);

impl Record {
    fn put(&mut self, name: &str, value: Option<impl Display>) {
        if let Some(value) = value {
            let _ = write!(self.0, "&{name}={value}");
        }
    }

    fn flag(&mut self, name: &str, is_set: bool) {
        self.put(name, is_set.then_some(1));
    }

    fn text(&mut self, name: &str, value: Option<&HeaderValue>) {
        self.put(name, value.map(|text| utf8_percent_encode(text.as_str(), NON_ALPHANUMERIC)));
    }

    fn refusals(&mut self, policy: &Policy) {
        if let Some(check) = &policy.client_check {
            let demand = match check.demand {
                Demand::Trusted => "trusted",
                Demand::TrustedOrNone => "optional",
                Demand::Any => "any",
            };
            self.put("client", Some(demand));
            self.flag("pass_certificate", check.pass_certificate);
            self.text("client_error", check.error_page.as_ref());
        }
        self.flag("large_headers", policy.header_limit.is_some());
        self.put("body", policy.body_limit.map(body_limit));
        self.flag("redirect_port", policy.redirect_with_port);
        policy.limits.iter().for_each(|limits| self.limits(limits));
        self.put("access", policy.access.as_ref().map(Shared::digest));
        self.put(
            "auth",
            policy.auth.as_ref().map(|auth| if auth.any_suffices { "any" } else { "all" }),
        );
    }

    fn limits(&mut self, limits: &Limits) {
        self.flag("limits", true);
        for (unit, seconds, rate) in
            [("second", 1, limits.per_second), ("minute", 60, limits.per_minute)]
        {
            let Some(rate) = rate else { continue };
            let step = (seconds * TICKS_PER_SECOND / u64::from(rate.requests.max(1))).max(1);
            self.put(&format!("{unit}_step"), Some(step));
            self.put(
                &format!("{unit}_burst"),
                Some(LONGEST_BURST.min(step * u64::from(rate.burst))),
            );
        }
        self.put("connections", limits.connections);
        self.put("exempt", limits.exempt.as_ref().map(Shared::digest));
    }

    fn forwarding(&mut self, policy: &Policy) {
        self.put("tls_backend", policy.tls_backend.as_deref().map(backends::name));
        self.put("fallback", policy.fallback.as_deref().map(backends::name));
        self.put("canary", policy.canary.as_ref().map(|canary| backends::name(&canary.backend)));
        self.put("share", policy.canary.as_ref().map(|canary| canary.per_million));
        policy.affinity.iter().for_each(|affinity| self.affinity(affinity));
        if let Some(hashing) = policy.hashing {
            let key = match hashing.key {
                HashKey::Target => "target",
                HashKey::Client => "client",
                HashKey::FromScript => "script",
            };
            self.put("hash", Some(key));
            self.put("spread", Some(hashing.spread).filter(|spread| *spread > 1));
        }
        self.put("connect", policy.connect_timeout.map(milliseconds));
        self.put("idle", policy.idle_timeout.map(milliseconds));
        self.put(
            "client_idle",
            policy.idle_timeout.filter(|_| policy.stream_body).map(milliseconds),
        );
        self.flag("stream", policy.stream_body);
        self.flag("resend", policy.resend_any_method);
        self.flag("close", policy.close_backend_connection);
        self.put(
            "mirror",
            policy.mirror.as_ref().map(|it| if it.with_body { "body" } else { "headers" }),
        );
    }

    fn affinity(&mut self, affinity: &Affinity) {
        self.text("cookie", Some(&affinity.cookie));
        self.text("cookie_attributes", Some(&affinity.attributes));
        self.put("cookie_expires", affinity.expires.map(|lifetime| lifetime.as_secs()));
        self.flag("cookie_secure", affinity.always_secure);
        self.flag("cookie_same_site", affinity.same_site_none_where_understood);
        self.flag("pins_canary", affinity.pins_canary);
    }

    fn response(&mut self, policy: &Policy) {
        self.put("cors", policy.cors.as_ref().map(Shared::digest));
        self.flag("any_origin", policy.cors.as_ref().is_some_and(|cors| cors.origins.is_none()));
        if let Some(pages) = &policy.error_pages {
            self.put(
                "pages",
                Some(pages.backend.as_ref().map_or(backends::NOT_FOUND.to_owned(), backends::name)),
            );
            self.flag("intercept", pages.intercept);
        }
        if let Some(all) = &policy.replacements {
            for (name, pair) in [
                ("location", &all.location),
                ("domain", &all.cookie_domain),
                ("path", &all.cookie_path),
            ] {
                self.text(&format!("{name}_from"), pair.as_ref().map(|(from, _)| from));
                self.text(&format!("{name}_to"), pair.as_ref().map(|(_, to)| to));
            }
        }
        self.put("throttle", policy.throttle.map(|throttle| throttle.bytes_per_second));
        self.put("throttle_above", policy.throttle.map(|throttle| throttle.spare_up_to));
    }
}

pub fn entries(policy: &Shared<Policy>) -> Vec<Entry> {
    let constant = policy.script.as_ref().and_then(|script| script.constant());
    let constant = (constant.map(|effects| agent::variables(&effects, "rule")))
        .filter(|all| all.iter().all(|(_, value)| value.len() <= MAX_EFFECT_BYTES));
    let mut record = Record(NONE.to_owned());
    record.put(
        "script",
        policy.script.as_ref().map(|_| if constant.is_some() { "constant" } else { "agent" }),
    );
    record.refusals(policy);
    record.forwarding(policy);
    record.response(policy);
    let effect = |(name, value)| {
        Entry::new(MAP, format!("{}.{name}", policy.digest()), STANDARD.encode(value))
    };
    let effects = constant.into_iter().flatten().filter(|(_, value)| !value.is_empty()).map(effect);
    let statuses = policy.error_pages.iter().flat_map(|pages| &pages.statuses);
    let statuses =
        statuses.map(|status| Entry::new(MAP, format!("{status}.{}", policy.digest()), 1));
    effects.chain(statuses).chain([Entry::new(MAP, policy.digest(), record.0)]).collect()
}

pub fn cors_entries(cors: &Shared<Cors>) -> Vec<Entry> {
    let headers = cors.headers.iter().map(|(name, value)| (name, value.as_str().as_bytes()));
    let headers = Entry::new(MAP, cors.digest(), STANDARD.encode(agent::header_block(headers)));
    let origins = cors.origins.iter().flatten();
    origins
        .map(|origin| Entry::new(MAP, format!("{}:{}", cors.digest(), origin.as_str()), 1))
        .chain([headers])
        .collect()
}

/// A network is the one to eight runs of hexadecimal digits that its addresses start with.
pub fn access_entries(access: &Shared<Access>) -> Vec<Entry> {
    let mut rules = Vec::from_iter(access.rules());
    // Where two networks share a run, the smaller must have it.
    rules.sort_by_key(|(network, _)| network.prefix_len());
    let mut verdicts = BTreeMap::new();
    for (network, verdict) in rules {
        let (first, all_digits) = match network.network() {
            IpAddr::V4(ip) => (u128::from(ip.to_bits()), 8),
            IpAddr::V6(ip) => (ip.to_bits(), 32),
        };
        let digits = u32::from(network.prefix_len()).div_ceil(4);
        let first = first.checked_shr(4 * (all_digits - digits)).unwrap_or_default();
        for offset in 0..1 << (4 * digits - u32::from(network.prefix_len())) {
            let run = if digits == 0 {
                String::new()
            } else {
                format!("{:01$X}", first + offset, digits as usize)
            };
            verdicts.insert(format!("{}{all_digits}:{run}", access.digest()), verdict);
        }
    }
    let entry = |(key, verdict)| {
        Entry::new(RANGES_MAP, key, if verdict == Verdict::Allow { "allow" } else { "deny" })
    };
    verdicts.into_iter().map(entry).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_network_becomes_the_runs_of_digits_that_start_its_addresses() {
        let rules = [
            ("10.64.0.0/12", Verdict::Deny),
            ("10.0.0.0/9", Verdict::Allow),
            ("::/0", Verdict::Deny),
        ];
        let access = Shared::new(Access::first_match(
            rules.map(|(it, verdict)| (it.parse().unwrap(), verdict)),
        ));
        let digest = access.digest().to_string();
        let lines = access_entries(&access)
            .into_iter()
            .map(|it| format!("{} {}", it.key.replace(&digest, ""), it.value));
        assert_eq!(
            Vec::from_iter(lines).join(","),
            "32: deny,8:0A0 allow,8:0A1 allow,8:0A2 allow,8:0A3 allow,8:0A4 deny,8:0A5 allow,8:0A6 allow,8:0A7 allow"
        );
    }
}
