//! Remembers the answers of auth services, as far as their own headers allow.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use hawser_model::policy::AuthCache;
use hawser_model::{Digest, Request, Response};
use moka::sync::Cache;

const MAX_BYTES: u64 = 16 << 20;
const LONGEST: Duration = Duration::from_secs(86_400);

pub struct Answers(Cache<Digest, Arc<Remembered>>);

struct Remembered {
    response: Response,
    until: Instant,
    /// The request's values for the headers that `Vary` names.
    variant: Digest,
}

/// An auth service's response, from the cache or from the service itself.
pub struct AuthResponse {
    pub response: Response,
    /// How much longer every request with the same key gets this response.
    pub holds_for: Option<Duration>,
}

impl AuthResponse {
    pub fn for_one_request(response: Response) -> Self {
        Self { response, holds_for: None }
    }
}

impl Remembered {
    fn reuse(&self) -> AuthResponse {
        let time_left = self.until.checked_duration_since(Instant::now());
        let holds_for = time_left.filter(|_| items(&self.response, "vary").is_empty());
        AuthResponse { response: self.response.clone(), holds_for }
    }
}

impl Default for Answers {
    fn default() -> Self {
        // Roughly the bytes in memory, with the overhead of each header and of the entry.
        let weigh = |_: &Digest, it: &Arc<Remembered>| {
            it.response.headers.iter().map(|(_, value)| 100 + value.len() as u32).sum::<u32>() + 300
        };
        Self(Cache::builder().weigher(weigh).max_capacity(MAX_BYTES).time_to_live(LONGEST).build())
    }
}

impl Answers {
    pub fn get(&self, key: Digest, request: &Request) -> Option<AuthResponse> {
        let known = self.0.get(&key).filter(|known| known.until > Instant::now())?;
        (known.variant == variant(&known.response, request)).then(|| known.reuse())
    }

    /// Keeps the response if it allows that, and gives it back.
    pub fn offer(
        &self,
        key: Digest,
        cache: &AuthCache,
        request: &Request,
        response: Response,
    ) -> AuthResponse {
        let Some(lifetime) = lifetime(cache, &response, SystemTime::now()) else {
            return AuthResponse::for_one_request(response);
        };
        let (until, variant) =
            (Instant::now() + lifetime.min(LONGEST), variant(&response, request));
        let known = Arc::new(Remembered { response, until, variant });
        self.0.insert(key, known.clone());
        known.reuse()
    }
}

fn items(response: &Response, name: &str) -> Vec<String> {
    let list = String::from_utf8_lossy(&response.header(name)).to_ascii_lowercase();
    list.split(',').map(|item| item.trim().to_owned()).filter(|item| !item.is_empty()).collect()
}

fn variant(response: &Response, request: &Request) -> Digest {
    Digest::of(&Vec::from_iter(
        items(response, "vary").iter().map(|name| request.joined_header(name)),
    ))
}

/// The answer's own headers outrank the annotation, in the order that nginx gives them.
fn lifetime(cache: &AuthCache, response: &Response, now: SystemTime) -> Option<Duration> {
    let (control, accel) = (items(response, "cache-control"), items(response, "x-accel-expires"));
    let forbids = control
        .iter()
        .any(|it| ["no-store", "no-cache", "private"].iter().any(|word| it.starts_with(word)));
    // Another client may share the key, and must not get this one's session.
    let is_personal = response.lines("set-cookie").next().is_some()
        || items(response, "vary").iter().any(|it| it == "*");
    if forbids || is_personal {
        return None;
    }
    let age = |name: &str| control.iter().find_map(|it| it.strip_prefix(name));
    let seconds =
        accel.first().map(String::as_str).or_else(|| age("s-maxage=")).or_else(|| age("max-age="));
    let lifetime = match (seconds, response.lines("expires").next()) {
        (Some(seconds), _) => Duration::from_secs(seconds.parse().ok()?),
        (None, Some(date)) => {
            httpdate::parse_http_date(str::from_utf8(date).ok()?).ok()?.duration_since(now).ok()?
        }
        (None, None) => {
            cache
                .lifetimes
                .iter()
                .find(|(listed, _)| listed.is_none_or(|it| it == response.status))?
                .1
        }
    };
    Some(lifetime).filter(|lifetime| !lifetime.is_zero())
}

#[test]
fn an_answer_is_kept_only_as_long_as_its_own_headers_allow() {
    let cache = AuthCache {
        key: Default::default(),
        lifetimes: vec![(Some(200), Duration::from_secs(300))],
    };
    for (status, header, seconds) in [
        (200, ("x-user", "a"), Some(300)),
        (403, ("x-user", "a"), None),
        (200, ("cache-control", "public, Max-Age=5"), Some(5)),
        (200, ("cache-control", "max-age=5, s-maxage=7"), Some(7)),
        (200, ("cache-control", "max-age=0"), None),
        (200, ("cache-control", "private, max-age=5"), None),
        (200, ("cache-control", "no-store"), None),
        (200, ("set-cookie", "a=1"), None),
        (200, ("vary", "*"), None),
        (200, ("expires", "Thu, 01 Jan 1970 00:00:09 GMT"), Some(9)),
        (200, ("expires", "0"), None),
        (200, ("x-accel-expires", "0"), None),
    ] {
        let response = Response {
            status,
            headers: vec![(header.0.into(), header.1.into())],
            ..Response::default()
        };
        assert_eq!(
            lifetime(&cache, &response, SystemTime::UNIX_EPOCH),
            seconds.map(Duration::from_secs),
            "{header:?}"
        );
    }
}

#[test]
fn an_answer_that_is_not_kept_never_takes_the_lifetime_of_another_under_its_key() {
    let lifetimes = vec![(None, Duration::from_secs(300))];
    let (cache, answers) = (AuthCache { key: Default::default(), lifetimes }, Answers::default());
    let request = Request::get([192, 0, 2, 1].into(), b"/");
    let offer = |status, control: &str| {
        let headers = vec![("cache-control".into(), control.into())];
        let response = Response { status, headers, ..Response::default() };
        answers.offer(Digest::of(&"token"), &cache, &request, response).holds_for
    };
    assert!(offer(401, "public").is_some());
    assert_eq!(offer(200, "no-store"), None);
}
