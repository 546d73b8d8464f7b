//! Asks an auth service about a request.

use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hawser_model::policy::{ExternalAuth, ForwardedHeader};
use hawser_model::script::{Effects, Scope, Status};
use hawser_model::{Digest, HeaderName, Request};
use http::{HeaderMap, HeaderValue, Uri, header};
use http_body_util::{BodyExt, Full, Limited};
use moka::sync::Cache;
use tokio::time::timeout;
use tracing::warn;

use crate::budget::Share;
use crate::client::{Clients, copied_headers};
use crate::limiter::Limiter;

/// With the waits in the queues, this stays within `timeout processing` in `templates/agent.cfg`.
const DEADLINE: Duration = Duration::from_secs(45);
/// The limit for one auth service is below the tenant's, so one slow service cannot block the
/// tenant's others.
const MAX_PER_SERVICE: usize = 256;

const MAX_WAITING: usize = 1024;
const MAX_CACHE_BYTES: u64 = 16 << 20;
/// An answer's body is read only so that its connection can be used again.
const MAX_BODY_BYTES: usize = 64 << 10;
const BODY_DEADLINE: Duration = Duration::from_millis(100);
const COMPLAINT_INTERVAL: Duration = Duration::from_secs(60);

type Failure = Box<dyn Error + Send + Sync>;

pub struct AuthClient {
    clients: Clients,
    services: Limiter,
    tenants: Limiter,
    cache: Cache<Digest, Arc<CachedAnswer>>,
    /// The services whose failure was logged within the last [`COMPLAINT_INTERVAL`].
    complained: Cache<Digest, ()>,
}

struct CachedAnswer {
    status: u16,
    headers: HeaderMap,
    until: Instant,
}

impl AuthClient {
    pub fn new(clients: Clients, share: Share) -> Self {
        // Roughly the bytes in memory, with the overhead of each header and of the entry.
        let weigh = |_: &Digest, it: &Arc<CachedAnswer>| {
            it.headers.iter().map(|(_, value)| 100 + value.len() as u32).sum::<u32>() + 300
        };
        Self {
            clients,
            services: Limiter::new(
                MAX_PER_SERVICE.min(share.per_namespace.div_ceil(2)),
                MAX_WAITING,
            ),
            tenants: Limiter::of_share(share, MAX_WAITING),
            cache: Cache::builder()
                .weigher(weigh)
                .max_capacity(MAX_CACHE_BYTES)
                .time_to_live(Duration::from_secs(86_400))
                .build(),
            complained: Cache::builder()
                .max_capacity(1000)
                .time_to_live(COMPLAINT_INTERVAL)
                .build(),
        }
    }

    pub async fn ask(
        &self,
        version: Digest,
        auth: &ExternalAuth,
        request: &Request,
        tenant: &str,
    ) -> Effects {
        let scope = Scope::new(request);
        let cached = auth.cache.as_ref().map(|cache| {
            (cache, Digest::of(&(version, tenant, request.host(), cache.key.expand(&scope))))
        });
        if let Some(known) = cached
            .and_then(|(_, key)| self.cache.get(&key))
            .filter(|known| known.until > Instant::now())
        {
            return effects_of(auth, &scope, known.status, &known.headers);
        }
        let outcome = timeout(DEADLINE, self.exchange(version, auth, &scope, tenant)).await;
        let (status, mut headers) =
            match outcome.unwrap_or_else(|_| Err("it did not answer in time".into())) {
                Ok(answer) => answer,
                Err(failure) => {
                    self.complain(version, auth, tenant, failure.as_ref());
                    return Effects::answering(Status::INTERNAL_ERROR);
                }
            };
        let effects = effects_of(auth, &scope, status, &headers);
        if let Some((cache, key)) = cached
            && let Some((_, lifetime)) =
                cache.lifetimes.iter().find(|(listed, _)| listed.is_none_or(|it| it == status))
        {
            // Another client may share the key, and must not get this one's session.
            headers.remove(header::SET_COOKIE);
            // Copied, since each value keeps the connection's whole buffer alive.
            let copies = headers.iter().filter_map(|(name, value)| {
                Some((name.clone(), HeaderValue::from_bytes(value.as_bytes()).ok()?))
            });
            self.cache.insert(
                key,
                Arc::new(CachedAnswer {
                    status,
                    headers: copies.collect(),
                    until: Instant::now() + *lifetime,
                }),
            );
        }
        effects
    }

    async fn exchange(
        &self,
        version: Digest,
        auth: &ExternalAuth,
        scope: &Scope<'_>,
        tenant: &str,
    ) -> Result<(u16, HeaderMap), Failure> {
        let url: Uri = auth.url.url(scope).parse()?;
        let mut headers = copied_headers(scope.request);
        headers.insert(header::HOST, url.host().unwrap_or_default().parse()?);
        for (name, value) in &auth.headers {
            match value.header(scope) {
                value if value.is_empty() => headers.remove(name.as_str()),
                value => {
                    headers.insert(http::HeaderName::try_from(name.as_str())?, value.try_into()?)
                }
            };
        }
        const BUSY: &str = "too many requests are waiting for it";
        let _service = self.services.acquire(&format!("{tenant}/{version}")).await.ok_or(BUSY)?;
        let _tenant = self.tenants.acquire(tenant).await.ok_or(BUSY)?;
        let send = async || {
            let mut question =
                http::Request::builder().method(auth.method).uri(&url).body(Full::default())?;
            *question.headers_mut() = headers.clone();
            Ok::<_, Failure>(self.clients.get(auth.allow_local).request(question).await)
        };
        let answer = match send().await? {
            // The service may have closed an idle connection just as we took it.
            Err(error) if !error.is_connect() => send().await??,
            answer => answer?,
        };
        let (head, body) = answer.into_parts();
        let _ = timeout(BODY_DEADLINE, Limited::new(body, MAX_BODY_BYTES).collect()).await;
        match head.status.as_u16() {
            status @ (200..300 | 401 | 403) => Ok((status, head.headers)),
            status => Err(format!("it answered {status}, where 2xx, 401 or 403 is needed").into()),
        }
    }

    fn complain(
        &self,
        version: Digest,
        auth: &ExternalAuth,
        tenant: &str,
        failure: &(dyn Error + 'static),
    ) {
        if self.complained.entry(version).or_insert(()).is_fresh() {
            let cause = std::iter::successors(Some(failure), |&error| error.source())
                .last()
                .map(ToString::to_string);
            // A query may hold a token.
            let url = auth.url.with_placeholders("$");
            let url = url.split('?').next().unwrap_or_default();
            warn!(namespace = %tenant, "requests get 500, as auth-url {url:?} cannot be used: {}", cause.unwrap_or_default());
        }
    }
}

/// What the auth service's answer means for the request.
fn effects_of(auth: &ExternalAuth, scope: &Scope, status: u16, headers: &HeaderMap) -> Effects {
    let all = |name: &str| Vec::from_iter(headers.get_all(name).iter().map(HeaderValue::as_bytes));
    let mut effects = match (status, &auth.sign_in) {
        (200..300, _) => Effects::default(),
        (401, Some(sign_in)) => {
            let mut effects = Effects::answering(Status::FOUND);
            if let Some(answer) = &mut effects.answer {
                answer.location = Some(sign_in.url(scope));
            }
            effects
        }
        (401, None) => Effects::answering(Status::UNAUTHORIZED),
        _ => Effects::answering(Status::FORBIDDEN),
    };
    if effects.answer.is_none() {
        for ForwardedHeader { from, to, prefix } in &auth.forwarded_headers {
            let value = all(from.as_str()).join(&b", "[..]);
            effects.request.put(
                to,
                if value.is_empty() {
                    value
                } else {
                    [prefix.as_str().as_bytes(), &value].concat()
                },
            );
        }
    }
    let each = |name: &'static str| {
        all(name).into_iter().map(move |value| (HeaderName::known(name), value.to_vec()))
    };
    let response = &mut effects.response;
    response
        .add
        .extend(each("www-authenticate").filter(|_| status == 401 && auth.sign_in.is_none()));
    let cookies =
        if auth.always_set_cookie { &mut response.add } else { &mut response.add_unless_failed };
    cookies.extend(each("set-cookie"));
    effects
}
