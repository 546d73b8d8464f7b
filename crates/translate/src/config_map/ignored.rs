//! The problems of keys that have no effect.

use hawser_model::TlsVersion;
use hawser_nginx::catalogue::settings::{
    SERVER_SNIPPET, USE_FORWARDED_HEADERS, with_annotation_defaults,
};
use hawser_nginx::catalogue::{Values, lost_settings, nearest};

use super::settings::lacks_trusted_proxies;
use crate::report::{Effect, Problem, Reason};
use crate::resources::ConfigMap;

/// For a key that Hawser does not read.
pub fn unknown_key(config_map: &ConfigMap, name: &str, raw: &str) -> Problem {
    let (message, is_noticed) = match lost_settings::find(name) {
        Some(key) if key.is_default(raw) => {
            ("it has no effect, and only restates ingress-nginx's default; remove it".into(), false)
        }
        Some(key) => (format!("it has no effect; remove it. {}", key.loss), key.is_noticed),
        None => {
            let hint = nearest(name, with_annotation_defaults())
                .map(|meant| format!(", or write {meant} if you meant that"))
                .unwrap_or_default();
            let fact =
                "neither Hawser nor ingress-nginx 1.15 has this setting, so it has no effect";
            (format!("{fact}; remove it{hint}"), false)
        }
    };
    let effect = if is_noticed { Effect::Ignored } else { Effect::Unnoticed };
    config_map.problem(Reason::IgnoredSetting, name, message).with_effect(effect)
}

pub fn unbelieved_headers(config_map: &ConfigMap, values: &Values) -> Option<Problem> {
    let message = "with use-proxy-protocol any client could forge the X-Forwarded headers, so none \
        is believed; set proxy-real-ip-cidr to the networks of your balancer and of the proxies \
        before it, or remove this key";
    let name = USE_FORWARDED_HEADERS.entry.name;
    lacks_trusted_proxies(values)
        .then(|| config_map.problem(Reason::IgnoredSetting, name, message.to_owned()))
}

/// Each pair is the oldest version and the newest.
pub fn unoffered_versions(
    config_map: &ConfigMap,
    asked: Option<(TlsVersion, TlsVersion)>,
    allowed: (TlsVersion, TlsVersion),
) -> Option<Problem> {
    let message = "ssl_protocols names versions that ssl-protocols does not, so they are not offered; list them there";
    asked.filter(|asked| asked.0 < allowed.0 || asked.1 > allowed.1).map(|_| {
        config_map.problem(Reason::IgnoredSetting, SERVER_SNIPPET.entry.name, message.to_owned())
    })
}
