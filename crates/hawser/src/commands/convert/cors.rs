//! A route's CORS headers, as a `CORS` filter.

use hawser_model::policy::{Cors, OriginRule};
use serde_json::{Map, Value, json};

const METHODS: [&str; 10] =
    ["GET", "HEAD", "POST", "PUT", "DELETE", "CONNECT", "OPTIONS", "TRACE", "PATCH", "*"];
/// The CRD's limit on each list.
const MAX_ITEMS: usize = 64;

pub fn filter(cors: &Cors, differences: &mut Vec<&'static str>) -> Result<Value, String> {
    let header = |name: &str| {
        let found = cors.headers.iter().find(|(it, _)| it.as_str().ends_with(name));
        found.map_or("", |(_, value)| value.as_str())
    };
    let list = |name: &str| {
        let mut items = Vec::new();
        for item in header(name).split(',').map(str::trim).filter(|item| !item.is_empty()) {
            items.extend((!items.contains(&item)).then_some(item));
        }
        // The CRD takes `*` only alone.
        if items.contains(&"*") { vec!["*"] } else { items }
    };
    let mut origins = vec!["*"];
    if let Some(listed) = &cors.origins {
        origins = listed
            .iter()
            .map(|it| it.as_str())
            .filter(|it| OriginRule::parse(it).is_some())
            .collect();
        if origins.len() < listed.len() {
            differences.push("cors-allow-origin: only origins with http or https are kept");
        }
        if origins.iter().any(|origin| origin.contains('*')) {
            differences.push(
                "cors-allow-origin: a wildcard covers any number of labels, and not only one",
            );
        }
    }
    let mut methods = list("allow-methods");
    methods.retain(|method| METHODS.contains(method));
    if methods.len() < list("allow-methods").len() {
        differences.push("cors-allow-methods: only HTTP's standard methods are kept");
    }
    let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte);
    let mut names = list("allow-headers").into_iter().chain(list("expose-headers"));
    if let Some(name) = names.find(|name| !name.bytes().all(is_in_name)) {
        return Err(format!(
            "{name:?} among the headers for CORS is no name; separate names with commas"
        ));
    }
    let lists = [
        ("allowOrigins", origins),
        ("allowMethods", methods),
        ("allowHeaders", list("allow-headers")),
        ("exposeHeaders", list("expose-headers")),
    ];
    if lists.iter().any(|(_, items)| items.len() > MAX_ITEMS) {
        return Err(format!(
            "a list for CORS is over the filter's limit of {MAX_ITEMS}; shorten it"
        ));
    }
    let lists = lists.into_iter().filter(|(_, items)| !items.is_empty());
    let mut settings = Map::from_iter(lists.map(|(name, items)| (name.to_owned(), json!(items))));
    // A browser sends no credentials to the origin `*`. The filter echoes the origin in its place,
    // which would let every site read a user's data.
    if header("allow-credentials") == "true" && cors.origins.is_some() {
        settings.insert("allowCredentials".into(), true.into());
    }
    if let Ok(seconds) = header("max-age").parse::<i32>() {
        settings.insert("maxAge".into(), seconds.max(1).into());
    }
    differences
        .push("enable-cors: the proxy answers every preflight, and no other OPTIONS request");
    Ok(json!({"type": "CORS", "cors": settings}))
}
