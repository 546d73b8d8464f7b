//! The CORS filter.

use hawser_model::HeaderName;
use hawser_model::policy::{CorsFilter, OriginRule};
use hawser_nginx::quoted;

use crate::gateway::api;
use crate::gateway::fault::Fault;

const DEFAULT_MAX_AGE_SECONDS: u32 = 5;

pub fn translate(written: &api::Cors) -> Result<CorsFilter, Fault> {
    let has_star = |list: &[String]| list.iter().any(|item| item == "*");
    let origin = |(at, text): (usize, &String)| {
        OriginRule::parse(text).ok_or_else(|| {
            let message = format!(
                "{} is no origin; write http:// or https://, a host, and perhaps a port",
                quoted(text)
            );
            Fault::unsupported(format_args!("allowOrigins[{at}]"), message)
        })
    };
    let origins = (!has_star(&written.allow_origins))
        .then(|| written.allow_origins.iter().enumerate().map(origin).collect());

    // With credentials a browser takes `*` for a name, so the rules echo what was asked for.
    let (any_method, any_header) =
        (has_star(&written.allow_methods), has_star(&written.allow_headers));
    let unless =
        |is_echoed: bool, list: &[String]| if is_echoed { String::new() } else { list.join(", ") };
    let values = [
        (
            "access-control-allow-methods",
            "allowMethods",
            unless(any_method, &written.allow_methods),
        ),
        (
            "access-control-allow-headers",
            "allowHeaders",
            unless(any_header, &written.allow_headers),
        ),
        ("access-control-expose-headers", "exposeHeaders", written.expose_headers.join(", ")),
        (
            "access-control-max-age",
            "maxAge",
            written.max_age.unwrap_or(DEFAULT_MAX_AGE_SECONDS).to_string(),
        ),
        (
            "access-control-allow-credentials",
            "allowCredentials",
            if written.allow_credentials { "true" } else { "" }.to_owned(),
        ),
    ];
    let headers =
        values.into_iter().filter(|(_, _, value)| !value.is_empty()).map(|(name, field, value)| {
            let value = value.parse().ok().filter(|_| value.len() <= MAX_LIST_BYTES);
            let message =
                "the list is over the limit of 4 KiB, or holds a control character; shorten it";
            Ok((HeaderName::known(name), value.ok_or_else(|| Fault::unsupported(field, message))?))
        });
    Ok(CorsFilter {
        origins: origins.transpose()?,
        headers: headers.collect::<Result<_, Fault>>()?,
        any_method,
        any_header,
    })
}

/// All lists together must fit the room that HAProxy keeps for added headers.
const MAX_LIST_BYTES: usize = 4 << 10;
