//! Where a user could notice that a value does not do what it did under ingress-nginx.

use super::annotations::*;
use super::entry::{Entry, Support, Trait};
use super::settings::{PROXY_REAL_IP_CIDR, USE_FORWARDED_HEADERS};
use super::values::Values;
use crate::values::scalars::boolean;

const NOW_APPLIES: &str = "ingress-nginx did not understand this value and used its default, while Hawser applies it; check that you want it";
const SERVER_LEVEL: &str = "under ingress-nginx each route's own settings overrode proxy_set_header, client_max_body_size and the proxy's timeouts here, while Hawser applies them; check that you want them";
const REPLACES: &str = "ingress-nginx sent the header that it sets itself as well as this one, while Hawser sends only this one";
const WAS_INVALID: &str = "ingress-nginx's validation rejected this value, so it ignored the annotation or did not serve the Ingress, while Hawser applies it; check that you want it";
const REACHES_POD: &str = "ingress-nginx overwrote what more_set_input_headers gave a header that it sets itself, while with Hawser the pod gets your value; check that you want it";
const BLOCKS_ALWAYS: &str = "under ingress-nginx a route's own source ranges or a redirect let these clients through, while with Hawser they always get 403";
const DEFAULT_REDIRECT: &str = "ingress-nginx replaced http://upstream_balancer/ in a pod's redirects, while Hawser leaves them alone; name that text here, and / in proxy-redirect-to";
const FEWER_BELIEVED: &str = "ingress-nginx believed X-Forwarded-Proto, -Host and -Port from anyone, while Hawser does so only from proxy-real-ip-cidr; check that it lists every proxy in front";

/// What the user would notice about this one of an object's values.
pub fn difference(entry: &'static Entry, all: &Values) -> Option<&'static str> {
    let raw = all.text(entry)?.trim();
    let is_default = raw == entry.default || boolean(raw) == Ok(false);
    if entry.name == USE_FORWARDED_HEADERS.entry.name && !is_default {
        let trusted = all.get(PROXY_REAL_IP_CIDR).unwrap_or_default();
        let is_narrow = trusted.iter().all(|network| network.prefix_len() > 0);
        return now_takes_effect(entry, raw).or(is_narrow.then_some(FEWER_BELIEVED));
    }
    let differs =
        entry.support == Support::Differs && !is_default && !entry.has(Trait::RarelyNoticed);
    now_takes_effect(entry, raw).or((differs && !is_same(entry, raw, all)).then_some(entry.note))
}

/// The values for which an entry that differs in general does not.
fn is_same(entry: &Entry, raw: &str, all: &Values) -> bool {
    let words = || raw.split_whitespace();
    match entry.name {
        "proxy-send-timeout" => all.get(PROXY_SEND_TIMEOUT) <= all.get(PROXY_READ_TIMEOUT),
        "proxy-next-upstream" => {
            ["error", "timeout"].iter().all(|it| words().any(|word| word == *it))
                && words().all(|word| {
                    ["error", "timeout", "non_idempotent", "invalid_header"].contains(&word)
                })
        }
        "proxy-next-upstream-tries" => ["1", "2", "5"].contains(&raw),
        "server-alias" => true,
        _ => false,
    }
}

fn now_takes_effect(entry: &Entry, raw: &str) -> Option<&'static str> {
    let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let directives =
        || raw.split([';', '{', '}']).map(|line| Vec::from_iter(line.split_whitespace()));
    let sets_own_header = |words: Vec<&str>| match words.as_slice() {
        ["proxy_set_header", name, ..] => {
            name.eq_ignore_ascii_case("host")
                || hawser_model::Request::SET_BY_PROXY
                    .iter()
                    .any(|own| own.eq_ignore_ascii_case(name))
        }
        _ => false,
    };
    let sets_own_input = |words: Vec<&str>| {
        // ingress-nginx passes on a request's own ID.
        let is_own = |name: &str| {
            !name.eq_ignore_ascii_case("x-request-id")
                && hawser_model::Request::SET_BY_PROXY
                    .iter()
                    .any(|own| own.eq_ignore_ascii_case(name))
        };
        let mut names =
            words.iter().filter_map(|it| it.trim_start_matches(['"', '\'']).split_once(':'));
        words.first() == Some(&"more_set_input_headers") && names.any(|(name, _)| is_own(name))
    };
    let is_overridden = |words: Vec<&str>| {
        let overridden = [
            "proxy_set_header",
            "client_max_body_size",
            "proxy_read_timeout",
            "proxy_send_timeout",
            "proxy_connect_timeout",
        ];
        words.first().is_some_and(|name| overridden.contains(name))
    };
    let (applies, note) = match (entry.name, entry.kind) {
        _ if entry.support == Support::Accepted || raw == entry.default => return None,
        _ if fails_validation(entry, raw) => (true, WAS_INVALID),
        (_, "snippet") if directives().any(sets_own_input) => (true, REACHES_POD),
        ("block-cidrs", _) => (true, BLOCKS_ALWAYS),
        ("proxy-redirect-from", _) => (raw == "default", DEFAULT_REDIRECT),
        ("server-snippet", _) => (directives().any(is_overridden), SERVER_LEVEL),
        ("configuration-snippet" | "location-snippet", _) => {
            (directives().any(sets_own_header), REPLACES)
        }
        ("load-balance", _) => (raw == "least_conn", NOW_APPLIES),
        ("cors-allow-origin", _) => (
            raw.split(',').any(|it| it.trim().ends_with('/') || it.trim().contains(' ')),
            NOW_APPLIES,
        ),
        ("proxy-body-size", _) => {
            (!is_number(raw.trim_end_matches(['k', 'K', 'm', 'M', 'g', 'G'])), NOW_APPLIES)
        }
        (
            "proxy-connect-timeout" | "proxy-read-timeout" | "proxy-send-timeout" | "cors-max-age",
            _,
        ) => (!is_number(raw), NOW_APPLIES),
        // Those that nginx itself reads are written `on` and `off`.
        (_, "boolean") if !["on", "off"].contains(&entry.default) => {
            let is_unread =
                ["yes", "y", "on", "no", "n", "off"].contains(&raw.to_ascii_lowercase().as_str());
            (is_unread && boolean(raw) != boolean(entry.default), NOW_APPLIES)
        }
        _ => return None,
    };
    applies.then_some(note)
}

/// Whether the value has more than the few characters that ingress-nginx allows in it.
fn fails_validation(entry: &Entry, raw: &str) -> bool {
    let has_more_than =
        |allowed: &str| raw.contains(|c: char| !c.is_ascii_alphanumeric() && !allowed.contains(c));
    match entry.name {
        "rewrite-target" | "app-root" => has_more_than("-._~/:$"),
        "permanent-redirect" => has_more_than("-._~/:,?&="),
        "temporal-redirect" => has_more_than("-._~/:,?&=") || raw.starts_with('/'),
        "server-alias" => raw.split(',').any(|name| name.trim().contains(char::is_whitespace)),
        "cors-allow-headers" => has_more_than("-_, "),
        "cors-allow-methods" => has_more_than(", "),
        _ => false,
    }
}

#[test]
fn a_difference_is_named_only_where_a_user_could_notice_it() {
    for (given, wanted) in [
        (&[("proxy-send-timeout", "300"), ("proxy-read-timeout", "300")][..], None),
        (&[("proxy-send-timeout", "300")], Some(PROXY_SEND_TIMEOUT.entry.note)),
        (&[("proxy-read-timeout", "300s")], Some(NOW_APPLIES)),
        (&[("proxy-body-size", "10MB")], Some(NOW_APPLIES)),
        (&[("proxy-body-size", "10m")], None),
        (&[("ssl-redirect", "no")], Some(NOW_APPLIES)),
        (&[("ssl-redirect", "yes")], None),
        (&[("proxy-request-buffering", "off")], None),
        (&[("server-snippet", "client_max_body_size 5m;")], Some(SERVER_LEVEL)),
        (&[("configuration-snippet", "proxy_set_header X-Forwarded-Proto https;")], Some(REPLACES)),
        (
            &[("configuration-snippet", "more_set_input_headers 'X-Forwarded-Proto: https';")],
            Some(REACHES_POD),
        ),
        (&[("configuration-snippet", "more_set_input_headers 'X-Mine: 1';")], None),
        (&[("rewrite-target", "/index.php?p=$1")], Some(WAS_INVALID)),
        (&[("rewrite-target", "/${1}x")], Some(WAS_INVALID)),
        (&[("rewrite-target", "https://n.test/$1")], None),
        (&[("permanent-redirect", "https://n.test$request_uri")], Some(WAS_INVALID)),
        (&[("permanent-redirect", "/new?a=1")], None),
        (&[("temporal-redirect", "/new")], Some(WAS_INVALID)),
        (&[("app-root", "/ui/#/home")], Some(WAS_INVALID)),
        (&[("server-alias", "b.test c.test")], Some(WAS_INVALID)),
        (&[("server-alias", "b.test, c.test")], None),
        (&[("cors-allow-headers", "*")], Some(WAS_INVALID)),
        (&[("cors-allow-methods", "GET, PUT")], None),
        (&[("proxy-redirect-from", "default")], Some(DEFAULT_REDIRECT)),
        (&[("block-cidrs", "10.0.0.0/8")], Some(BLOCKS_ALWAYS)),
        (&[("use-forwarded-headers", "true")], None),
        (&[("use-forwarded-headers", "true"), ("use-proxy-protocol", "true")], None),
        (&[("use-forwarded-headers", "true"), ("proxy-real-ip-cidr", "0.0.0.0/0")], None),
        (
            &[("use-forwarded-headers", "true"), ("proxy-real-ip-cidr", "10.0.0.0/8")],
            Some(FEWER_BELIEVED),
        ),
    ] {
        let entry = |name| {
            entries().chain(super::settings::entries()).find(|entry| entry.name == name).unwrap()
        };
        let mut all = Values::default();
        given.iter().for_each(|(name, raw)| all.insert(entry(*name), raw));
        assert_eq!(difference(entry(given[0].0), &all), wanted, "{given:?}");
    }
}
