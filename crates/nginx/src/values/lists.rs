use std::collections::BTreeSet;
use std::net::IpAddr;
use std::time::Duration;

use hawser_model::policy::CorsOrigin;
use hawser_model::settings::MediaType;
use hawser_model::{Case, HeaderValue, HostName, IpNet, Pattern, RetryOn, TlsVersion};

use super::scalars::{self, choice};
use crate::quoted;

const MAX_NETWORKS: usize = 10_000;
const MAX_ALIASES: usize = 200;

/// Commas, spaces and line breaks all separate.
pub fn items(raw: &str) -> impl Iterator<Item = &str> {
    raw.split(|c: char| c == ',' || c.is_whitespace()).filter(|item| !item.is_empty())
}

pub fn network(item: &str) -> Result<IpNet, String> {
    let parsed = item.parse::<IpNet>().or_else(|_| item.parse::<IpAddr>().map(IpNet::from));
    parsed.map(|network| network.trunc()).map_err(|_| {
        format!("{} is no address or network; write ones such as 10.0.0.0/8", quoted(item))
    })
}

pub fn networks(raw: &str) -> Result<Vec<IpNet>, String> {
    let lines = raw.lines().filter_map(|line| line.split('#').next());
    let all = lines.flat_map(items).map(network).collect::<Result<Vec<_>, _>>()?;
    match all.len() {
        1..=MAX_NETWORKS => Ok(all),
        _ => Err(format!("write 1 to {MAX_NETWORKS} networks, such as 10.0.0.0/8")),
    }
}

pub fn host_names(raw: &str) -> Result<Vec<HostName>, String> {
    let name = |item: &str| {
        item.to_ascii_lowercase()
            .parse()
            .map_err(|error| format!("{error}, and no pattern; correct {}", quoted(item)))
    };
    let all = items(raw).map(name).collect::<Result<Vec<_>, _>>()?;
    if all.len() <= MAX_ALIASES {
        Ok(all)
    } else {
        Err(format!("write at most {MAX_ALIASES} names"))
    }
}

/// A list for a header's value. It keeps its author's spelling, apart from line breaks and a final
/// comma.
pub fn listing(raw: &str) -> Result<HeaderValue, String> {
    let line = Vec::from_iter(raw.split_whitespace()).join(" ");
    scalars::only(line.trim_end_matches(','), "-_.*, ", 4096)
}

pub fn origins(raw: &str) -> Result<Option<BTreeSet<CorsOrigin>>, String> {
    const REMEDY: &str = "write * or origins such as https://app.example.com";
    if items(raw).any(|item| ["*", "$http_origin"].contains(&item.trim_matches(['"', '\'']))) {
        return Ok(None);
    }
    let origin = |item: &str| {
        item.strip_suffix('/')
            .unwrap_or(item)
            .parse()
            .map_err(|()| format!("{} is no origin; {REMEDY}", quoted(item)))
    };
    let all = items(raw).map(origin).collect::<Result<BTreeSet<_>, _>>()?;
    if all.is_empty() { Err(REMEDY.to_owned()) } else { Ok(Some(all)) }
}

pub fn matchers(raw: &str) -> Result<Vec<Pattern>, String> {
    let matcher = |item: &str| match (item.strip_prefix("~*"), item.strip_prefix('~')) {
        (Some(source), _) => Pattern::search(source, Case::Ignored),
        (_, Some(source)) => Pattern::search(source, Case::Sensitive),
        _ => Ok(Pattern::equal_to(item, Case::Ignored)),
    };
    let all = raw
        .split([',', '\n'])
        .map(|item| item.trim().trim_matches('"'))
        .filter(|item| !item.is_empty());
    all.map(|item| matcher(item).map_err(|error| format!("in {}, {error}", quoted(item)))).collect()
}

pub fn media_types(raw: &str) -> Result<Vec<MediaType>, String> {
    if items(raw).any(|item| item == "*") {
        return Ok(Vec::new());
    }
    let all = ["text/html"].into_iter().chain(items(raw));
    all.map(|item| {
        MediaType::new(item).ok_or_else(|| {
            format!("{} is no media type; write ones such as text/css", quoted(item))
        })
    })
    .collect()
}

/// Parses the form of nginx's `proxy_cache_valid`, where a bare duration is for 200, 301 and 302.
pub fn lifetimes(raw: &str) -> Result<Vec<(Option<u16>, Duration)>, String> {
    let mut all = Vec::new();
    for words in raw.split(',').map(|item| Vec::from_iter(item.split_whitespace())) {
        let Some((lifetime, statuses)) = words.split_last() else { continue };
        let lifetime = scalars::duration(lifetime)?;
        for status in if statuses.is_empty() { &["200", "301", "302"] } else { statuses } {
            let code = status.parse().ok().filter(|code| (100..600).contains(code));
            if code.is_none() && *status != "any" {
                return Err(
                    "write statuses and a duration, such as \"200 202 10m, 401 30s\"".to_owned()
                );
            }
            all.push((code, lifetime));
        }
    }
    Ok(all)
}

pub struct Retries {
    /// `None` if requests are never tried again.
    pub on: Option<RetryOn>,
    pub any_method: bool,
}

pub fn retries(raw: &str) -> Result<Retries, String> {
    use RetryOn::*;
    let causes = [
        ("error", NoResponse),
        ("timeout", NoResponse),
        ("invalid_header", BadResponse),
        ("http_500", ServerError),
        ("http_502", GatewayError),
        ("http_503", GatewayError),
        ("http_504", GatewayError),
        ("http_403", NoResponse),
        ("http_404", NoResponse),
        ("http_429", NoResponse),
        ("non_idempotent", NoResponse),
        ("off", NoResponse),
    ];
    let widest = items(raw)
        .map(|item| choice(item, &causes))
        .collect::<Result<BTreeSet<_>, _>>()?
        .pop_last();
    let has = |word: &str| items(raw).any(|item| item.eq_ignore_ascii_case(word));
    Ok(Retries { on: widest.filter(|_| !has("off")), any_method: has("non_idempotent") })
}

pub fn tls_versions(raw: &str) -> Result<(TlsVersion, TlsVersion), String> {
    use TlsVersion::*;
    let names = [("TLSv1", V1_0), ("TLSv1.1", V1_1), ("TLSv1.2", V1_2), ("TLSv1.3", V1_3)];
    let all = items(raw).map(|item| choice(item, &names)).collect::<Result<BTreeSet<_>, _>>()?;
    all.first()
        .copied()
        .zip(all.last().copied())
        .ok_or("write versions such as TLSv1.2 TLSv1.3".to_owned())
}
