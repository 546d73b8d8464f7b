//! Basic auth, external auth and mirrors: all that the agent asks somebody about.

use hawser_model::policy::{Auth, AuthCache, BasicAuth, ExternalAuth, Mirror, PassedOn};
use hawser_model::script::{Text, Variable};
use hawser_model::{HeaderName, HeaderValue, Shared};

use super::Builder;
use crate::Reason;
use crate::cluster::Waiting;
use crate::snippet::{Context, Snippet};
use crate::table::annotations::*;
use crate::table::{Key, Values, settings};
use crate::values::{Bool, HeaderNames, Lifetimes, Location, Method, PlainText, Url, Word};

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
    pub(super) fn auth(&mut self, snippet: &Snippet) -> Result<Option<Shared<Auth>>, Waiting> {
        let globals = &self.globals.values;
        let mut external = external(self.own(), OWN, globals.is(settings::ALLOW_LOCAL_URLS));
        if let Some(external) = &mut external {
            external.headers.extend(self.header_map(AUTH_PROXY_SET_HEADERS, &[])?);
            external.headers.extend(self.snippet(AUTH_SNIPPET, Context::Auth, &[]).auth_headers);
        } else if self.is(ENABLE_GLOBAL_AUTH) {
            external = self::external(globals, GLOBAL, true);
            let more = globals.get(settings::GLOBAL_AUTH_SNIPPET).unwrap_or_default().auth_headers;
            external.iter_mut().for_each(|external| external.headers.extend(more.clone()));
        }
        external
            .iter_mut()
            .for_each(|external| external.passed_on.extend(snippet.passed_on.clone()));
        let basic = self.basic()?;
        let any_suffices = self.is(SATISFY);
        Ok((basic.is_some() || external.is_some())
            .then(|| Shared::new(Auth { basic, external, any_suffices })))
    }

    fn basic(&mut self) -> Result<Option<BasicAuth>, Waiting> {
        let (has_type, has_secret) =
            (self.own().raw(&AUTH_TYPE).is_some(), self.own().raw(&AUTH_SECRET).is_some());
        match (has_type, has_secret) {
            _ if self.closed => {}
            (true, false) => {
                self.close(AUTH_TYPE.0, "no Secret holds the users", "name one in auth-secret")
            }
            (false, true) => self.report(
                Reason::InvalidAnnotation,
                AUTH_SECRET.0,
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
                AUTH_SECRET.0,
                format!("{fault}, so that user cannot sign in; make it with htpasswd -B"),
            );
        }
        Ok(Some(BasicAuth {
            realm: self.get(AUTH_REALM).unwrap_or_default(),
            users: users.credentials.clone(),
        }))
    }

    pub(super) fn mirror(&self) -> Option<Shared<Mirror>> {
        Some(Shared::new(Mirror {
            url: self.get(MIRROR_TARGET)?,
            host: self.get(MIRROR_HOST),
            with_body: self.is(MIRROR_REQUEST_BODY),
            may_be_local: self.globals.values.is(settings::ALLOW_LOCAL_URLS),
        }))
    }
}

fn external(values: &Values, keys: Keys, may_be_local: bool) -> Option<ExternalAuth> {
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
    // ingress-nginx sends none of these, and a service may act on their absence.
    let absent = [
        "x-forwarded-proto",
        "x-forwarded-host",
        "x-forwarded-port",
        "x-forwarded-scheme",
        "x-scheme",
        "x-original-uri",
    ];
    headers.extend(absent.map(|name| (name, Text::default())));
    // A client must not be able to describe its request as another.
    headers.extend(["x-forwarded-uri", "x-forwarded-method"].map(|name| (name, Text::default())));
    if values.raw(&keys.method).is_some() {
        headers.extend([
            ("x-original-uri", Variable::Target.into()),
            ("x-scheme", header("x-forwarded-proto").into()),
        ]);
    }
    let parameter = values.get(keys.parameter).unwrap_or_default();
    let passed_on = values.get(keys.response_headers).unwrap_or_default();
    let lifetimes = values.get(keys.cache_duration).unwrap_or_default();
    Some(ExternalAuth {
        url,
        may_be_local,
        method: values.get(keys.method).unwrap_or("GET"),
        headers: headers
            .into_iter()
            .map(|(name, value)| (HeaderName::known(name), value))
            .collect(),
        sign_in: values.get(keys.sign_in).map(|url| with_way_back(url, &parameter)),
        passed_on: passed_on
            .into_iter()
            .map(|to| PassedOn { from: to.clone(), to, prefix: HeaderValue::default() })
            .collect(),
        always_set_cookie: values.is(keys.always_set_cookie),
        cache: values.get(keys.cache_key).map(|key| AuthCache { key, lifetimes }),
    })
}

fn with_way_back(url: Text, parameter: &HeaderValue) -> Text {
    let outline = url.outline("_");
    if ['?', '&'].iter().any(|mark| outline.contains(&format!("{mark}{parameter}="))) {
        return url;
    }
    let url = url.then(&format!("{}{parameter}=", if outline.contains('?') { '&' } else { '?' }));
    url.and(Variable::Header("x-forwarded-proto".into()))
        .then("://")
        .and(Variable::Header("host".into()))
        .and(Variable::EscapedTarget)
}
