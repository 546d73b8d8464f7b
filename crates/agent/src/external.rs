//! Asks an auth service about a request.

use std::error::Error;
use std::time::Duration;

use hawser_haproxy::RouteValue;
use hawser_model::policy::ExternalAuth;
use hawser_model::script::{Answer, Edits, Effects, Run, Status};
use hawser_model::{Digest, HeaderName, Response};
use http::{HeaderMap, Uri, header};
use http_body_util::{BodyExt, Full, Limited};
use moka::sync::Cache;
use tokio::time::timeout;
use tracing::warn;

use crate::auth_cache::{Answers, AuthResponse};
use crate::budget::Share;
use crate::client::{Clients, copied_headers, listed_headers};
use crate::limiter::Limiter;
use crate::verdict::Verdict;

/// With the waits in the queues, this stays within `timeout processing` in `templates/agent.cfg`.
const DEADLINE: Duration = Duration::from_secs(45);
/// The limit for one auth service is below the tenant's, so one slow service cannot block the
/// tenant's others.
const MAX_PER_SERVICE: usize = 256;

const MAX_WAITING: usize = 1024;

/// An answer's body is read only so that its connection can be used again.
const MAX_BODY_BYTES: usize = 64 << 10;
const BODY_DEADLINE: Duration = Duration::from_millis(100);
const COMPLAINT_INTERVAL: Duration = Duration::from_secs(60);

type Failure = Box<dyn Error + Send + Sync>;

pub struct AuthClient {
    clients: Clients,
    services: Limiter,
    tenants: Limiter,
    cache: Answers,
    /// The services whose failure was logged within the last [`COMPLAINT_INTERVAL`].
    complained: Cache<Digest, ()>,
}

impl AuthClient {
    pub fn new(clients: Clients, share: Share) -> Self {
        Self {
            clients,
            services: Limiter::new(
                MAX_PER_SERVICE.min(share.per_namespace.div_ceil(2)),
                MAX_WAITING,
            ),
            tenants: Limiter::of_share(share, MAX_WAITING),
            cache: Answers::default(),
            complained: Cache::builder()
                .max_capacity(1000)
                .time_to_live(COMPLAINT_INTERVAL)
                .build(),
        }
    }

    /// `of_snippet` is what the auth snippet has made of the request.
    pub async fn ask(
        &self,
        version: Digest,
        auth: &ExternalAuth,
        mut run: Run,
        of_snippet: Effects,
        route: &RouteValue<'_>,
    ) -> Verdict {
        let (tenant, request) = (route.namespace, run.scope.request.clone());
        // A service may judge by the URL, so an answer for one rule never counts for another.
        let place = (version, tenant, route.name, route.path, request.host());
        let cached = auth
            .cache
            .as_ref()
            .map(|cache| (cache, Digest::of(&(place, cache.key.expand(&run.scope)))));
        let of_return = of_snippet
            .answer
            .map(|answer| Response { status: answer.status.code(), ..Response::default() });
        let known = of_return
            .map(AuthResponse::for_one_request)
            .or_else(|| self.cache.get(cached?.1, &request));
        let question = question(auth, &run, &of_snippet.request);
        let ask = async {
            let response = self.exchange(version, auth, question?, tenant).await?;
            Ok(match cached {
                Some((cache, key)) => self.cache.offer(key, cache, &request, response),
                None => AuthResponse::for_one_request(response),
            })
        };
        let outcome = match known {
            Some(answer) => Ok(answer),
            None => timeout(DEADLINE, ask)
                .await
                .unwrap_or_else(|_| Err("it did not answer in time".into())),
        };
        let outcome = outcome.and_then(|answer: AuthResponse| match answer.response.status {
            200..300 | 401 | 403 => Ok(answer),
            status => {
                Err(Failure::from(format!("it answered {status}, where 2xx, 401 or 403 is needed")))
            }
        });
        match outcome {
            Ok(AuthResponse { response, holds_for }) => {
                Verdict { effects: effects_of(auth, &mut run, &response), holds_for }
            }
            Err(failure) => {
                self.complain(version, auth, tenant, failure.as_ref());
                Effects::answering(Status::INTERNAL_ERROR).into()
            }
        }
    }

    async fn exchange(
        &self,
        version: Digest,
        auth: &ExternalAuth,
        (url, headers): (Uri, HeaderMap),
        tenant: &str,
    ) -> Result<Response, Failure> {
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
        Ok(Response {
            status: head.status.as_u16(),
            headers: listed_headers(&head.headers),
            ..Response::default()
        })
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

fn question(
    auth: &ExternalAuth,
    run: &Run,
    of_snippet: &Edits,
) -> Result<(Uri, HeaderMap), Failure> {
    let url: Uri = auth.url.url(&run.scope).parse()?;
    let mut headers = copied_headers(run.scope.request.headers.iter());
    headers.insert(header::HOST, url.host().unwrap_or_default().parse()?);
    let own = auth.headers.iter().map(|(name, value)| (name.clone(), value.header(&run.scope)));
    let removed = of_snippet.remove.iter().map(|name| (name.clone(), Vec::new()));
    for (name, value) in own.chain(removed).chain(of_snippet.set.clone()) {
        match value.is_empty() {
            true => headers.remove(name.as_str()),
            false => headers.insert(http::HeaderName::try_from(name.as_str())?, value.try_into()?),
        };
    }
    run.scope.checked((url, headers)).map_err(|_| "a map's pattern backtracks too much".into())
}

/// The redirect that takes the place of a 401.
pub fn sign_in(auth: &ExternalAuth, run: &Run) -> Option<Answer> {
    let url = auth.sign_in.as_ref()?.url(&run.scope);
    Some(Answer::redirect(Status::FOUND, run.scope.absolute(url)))
}

/// What the auth service's answer means for the request.
fn effects_of(auth: &ExternalAuth, run: &mut Run, answer: &Response) -> Effects {
    let (mut effects, status) = (run.take_auth(answer), answer.status);
    effects.answer = match status {
        200..300 => None,
        401 => sign_in(auth, run).or(Some(Answer::bare(Status::UNAUTHORIZED))),
        _ => Some(Answer::bare(Status::FORBIDDEN)),
    };
    for name in auth.forwarded_headers.iter().filter(|_| effects.answer.is_none()) {
        effects.request.put(name, answer.header(name.as_str()));
    }
    let each = |name: &'static str| {
        answer.lines(name).map(move |value| (HeaderName::known(name), value.to_vec()))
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
