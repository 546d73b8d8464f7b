//! Basic auth and external auth.

use hawser_model::policy::{Auth, AuthCache, BasicAuth, ExternalAuth};
use hawser_model::script::{Script, Text, Variable};
use hawser_model::{HeaderName, HeaderValue, Shared};
use hawser_nginx::catalogue::annotations::*;
use hawser_nginx::catalogue::types::{
    Bool, HeaderNames, Lifetimes, Location, Method, PlainText, Url, Word,
};
use hawser_nginx::catalogue::{Key, Values, settings};
use hawser_nginx::snippet::Context;

use super::builder::Builder;
use crate::engine::Waiting;
use crate::report::Reason;

/// The annotations and the ConfigMap say the same things under different names.
struct Keys {
    url: Key<Url>,
    method: Key<Method>,
    sign_in: Key<Location>,
    parameter: Key<Word>,
    response_headers: Key<HeaderNames>,
    redirect: Key<PlainText>,
    always_set_cookie: Key<Bool>,
    cache_key: Key<PlainText>,
    cache_duration: Key<Lifetimes>,
}

const OWN: Keys = Keys {
    url: AUTH_URL,
    method: AUTH_METHOD,
    sign_in: AUTH_SIGNIN,
    parameter: AUTH_SIGNIN_REDIRECT_PARAM,
    response_headers: AUTH_RESPONSE_HEADERS,
    redirect: AUTH_REQUEST_REDIRECT,
    always_set_cookie: AUTH_ALWAYS_SET_COOKIE,
    cache_key: AUTH_CACHE_KEY,
    cache_duration: AUTH_CACHE_DURATION,
};

const GLOBAL: Keys = Keys {
    url: settings::GLOBAL_AUTH_URL,
    method: settings::GLOBAL_AUTH_METHOD,
    sign_in: settings::GLOBAL_AUTH_SIGNIN,
    parameter: settings::GLOBAL_AUTH_SIGNIN_REDIRECT_PARAM,
    response_headers: settings::GLOBAL_AUTH_RESPONSE_HEADERS,
    redirect: settings::GLOBAL_AUTH_REQUEST_REDIRECT,
    always_set_cookie: settings::GLOBAL_AUTH_ALWAYS_SET_COOKIE,
    cache_key: settings::GLOBAL_AUTH_CACHE_KEY,
    cache_duration: settings::GLOBAL_AUTH_CACHE_DURATION,
};

impl Builder<'_, '_> {
    pub(super) fn auth(&mut self) -> Result<Option<Shared<Auth>>, Waiting> {
        let config = &self.config.values;
        let mut external = external(self.own(), OWN, config.is(settings::ALLOW_LOCAL_URLS));
        if let Some(external) = &mut external {
            external.headers.extend(self.header_map(AUTH_PROXY_SET_HEADERS)?);
            external.script =
                Script::join([Shared::new(self.snippet(AUTH_SNIPPET, Context::Auth).steps)]);
        } else if self.is(ENABLE_GLOBAL_AUTH) {
            let script = Script::join([Shared::new(self.config.auth.steps.clone())]);
            external = self::external(config, GLOBAL, true).map(|it| ExternalAuth { script, ..it });
        }
        let basic = self.basic()?;
        let satisfy_any = self.is(SATISFY);
        Ok((basic.is_some() || external.is_some())
            .then(|| Shared::new(Auth { basic, external, satisfy_any })))
    }

    fn basic(&mut self) -> Result<Option<BasicAuth>, Waiting> {
        let (has_type, has_secret) = (self.own().has(AUTH_TYPE), self.own().has(AUTH_SECRET));
        match (has_type, has_secret) {
            _ if self.closed => {}
            (true, false) => {
                self.close(AUTH_TYPE.entry, "no Secret holds the users", "name one in auth-secret")
            }
            (false, true) => self.report(
                Reason::InvalidAnnotation,
                AUTH_SECRET.entry,
                "it has no effect, and no password is asked for; add auth-type: basic".to_owned(),
            ),
            _ => {}
        }
        if !has_type {
            return Ok(None);
        }
        let is_map = self.is(AUTH_SECRET_TYPE);
        let remedy = if is_map {
            "give it a key for each user, with a hash from htpasswd"
        } else {
            "put a file from htpasswd under its key auth"
        };
        let Some(users) = self.secret(AUTH_SECRET, remedy, |secret| {
            if is_map { &secret.user_map } else { &secret.user_file }.as_ref()
        })?
        else {
            return Ok(None);
        };
        if let Some(fault) = &users.fault {
            self.report(
                Reason::InvalidAnnotation,
                AUTH_SECRET.entry,
                format!("{fault}, so that user cannot sign in; make it with htpasswd -B"),
            );
        }
        Ok(Some(BasicAuth {
            realm: self.get(AUTH_REALM).unwrap_or_default(),
            users: users.credentials.clone(),
        }))
    }
}

fn external(values: &Values, keys: Keys, allow_local: bool) -> Option<ExternalAuth> {
    let url = values.get(keys.url)?;
    let header = |name: &str| Variable::Header(name.into());
    let mut headers = vec![
        (
            "x-original-url",
            Text::from(Variable::Scheme).then("://").and(header("host")).and(Variable::Target),
        ),
        ("x-original-method", Variable::Method.into()),
        ("x-auth-request-redirect", values.get(keys.redirect).unwrap_or_default()),
        ("x-sent-from", Text::literal("nginx-ingress-controller")),
    ];
    // ingress-nginx passes on the client's own copies of these, and sets none itself.
    let of_client = [
        "x-forwarded-host",
        "x-forwarded-port",
        "x-forwarded-scheme",
        "x-scheme",
        "x-original-forwarded-for",
        "x-original-forwarded-host",
    ];
    headers.extend(of_client.map(|name| (name, header(name).into())));
    // A service may act on the absence of these. An empty value removes a header.
    headers.extend(["x-forwarded-proto", "x-original-uri"].map(|name| (name, Text::default())));
    // A client must not be able to describe its request as another.
    headers.extend(["x-forwarded-uri", "x-forwarded-method"].map(|name| (name, Text::default())));
    if values.has(keys.method) {
        headers.extend([
            ("x-original-uri", Variable::Target.into()),
            ("x-scheme", Variable::Forwarded("x-forwarded-proto").into()),
        ]);
    }
    let parameter = values.get(keys.parameter).unwrap_or_default();
    let forwarded_headers = values.get(keys.response_headers).unwrap_or_default();
    let lifetimes = values.get(keys.cache_duration).unwrap_or_default();
    Some(ExternalAuth {
        url,
        allow_local,
        method: values.get(keys.method).unwrap_or("GET"),
        headers: headers
            .into_iter()
            .map(|(name, value)| (HeaderName::known(name), value))
            .collect(),
        sign_in: values.get(keys.sign_in).map(|url| with_return_address(url, &parameter)),
        forwarded_headers,
        script: None,
        always_set_cookie: values.is(keys.always_set_cookie),
        cache: values.get(keys.cache_key).map(|key| AuthCache { key, lifetimes }),
    })
}

/// Adds the parameter that tells a sign-in page where to send the user afterwards, unless the URL
/// has it.
fn with_return_address(url: Text, parameter: &HeaderValue) -> Text {
    let shape = url.with_placeholders("_");
    if ['?', '&'].iter().any(|mark| shape.contains(&format!("{mark}{parameter}="))) {
        return url;
    }
    let url = url.then(&format!("{}{parameter}=", if shape.contains('?') { '&' } else { '?' }));
    url.and(Variable::Forwarded("x-forwarded-proto"))
        .then("://")
        .and(Variable::Header("host".into()))
        .and(Variable::EscapedTarget)
}
