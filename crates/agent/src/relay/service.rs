use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use hawser_haproxy::spoe::{Context, Hop};
use hawser_haproxy::{ProxyError, RouteValue};
use http::header::{
    ACCEPT_RANGES, CONNECTION, CONTENT_LENGTH, ETAG, EXPECT, LAST_MODIFIED, TRANSFER_ENCODING,
    UPGRADE,
};
use http::request::Parts;
use http::{HeaderValue, Request};
use http_body_util::{BodyExt, Channel, Either, Full};
use hyper::body::{Body, Incoming};
use hyper::server::conn::http1 as server;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::sync::oneshot;

use super::answers::{self, Answer, refusal};
use super::body::CountedBody;
use super::pages::Failed;
use super::substitution::Substituted;
use super::upload::{FREELY_HELD_BYTES, Held, MAX_HELD_BYTES};
use crate::agent::{Agent, Routed};
use crate::budget::Budget;
use crate::client::{header_map, listed_headers};
use crate::exit::{self, BUFFER_BYTES, BodyError, MAX_HEADERS};
use crate::limiter::Limiter;
use crate::socket::Socket;

const MAX_WAITING: usize = 1024;

/// HAProxy's timeouts on both sides bound every wait that has none here.
pub struct Relay {
    exit: PathBuf,
    requests: Limiter,
    held_bodies: Limiter,
    agent: Arc<Agent>,
}

impl Relay {
    pub fn new(exit: PathBuf, budget: Budget, agent: Arc<Agent>) -> Self {
        Self {
            exit,
            // A request that waited would hold a descriptor too.
            requests: Limiter::of_share(budget.relayed, 0),
            held_bodies: Limiter::of_share(budget.held_bodies, MAX_WAITING),
            agent,
        }
    }

    /// Each connection carries one request.
    pub async fn serve(self, mut socket: Socket) {
        let relay = Arc::new(self);
        let mut builder = server::Builder::new();
        builder
            .keep_alive(false)
            .auto_date_header(false)
            .max_buf_size(BUFFER_BYTES)
            .max_headers(MAX_HEADERS);
        loop {
            let (stream, relay) = (TokioIo::new(socket.accept().await), relay.clone());
            let service = service_fn(move |request| {
                let relay = relay.clone();
                async move { Ok::<_, Infallible>(relay.handle(request).await.unwrap_or_else(refusal)) }
            });
            tokio::spawn(builder.serve_connection(stream, service));
        }
    }

    async fn handle(&self, request: Request<Incoming>) -> Result<Answer, ProxyError> {
        let (mut head, body) = request.into_parts();
        let hop = head.headers.get(Hop::HEADER).and_then(|value| Hop::parse(value.to_str().ok()?));
        let hop = hop.ok_or(ProxyError::Internal)?;
        let context = head.headers.remove(Context::HEADER).and_then(|value| {
            let mut headers = listed_headers(&head.headers);
            headers.retain(|(name, _)| name != Hop::HEADER);
            Context::parse(value.as_bytes(), head.method.as_str(), headers)
        });
        for name in [CONNECTION, EXPECT, TRANSFER_ENCODING, UPGRADE] {
            head.headers.remove(name);
        }
        let length = body.size_hint().exact();
        let body = CountedBody::new(body, hop.body_limit);
        let is_spare = context.as_ref().is_some_and(|context| context.is_spare);
        let permit = (!is_spare).then(|| self.requests.try_acquire(&hop.namespace));
        if let Some(None) = permit {
            tokio::spawn(body.discard());
            return Err(ProxyError::Overloaded);
        }
        let response = match context {
            Some(context) => self.forward_and_edit(&hop, context, head, body, length).await?,
            None => self.forward(&hop, head, body, length, !hop.stream, |_| ()).await?,
        };
        let keep_permit = move |frame| {
            let _held_until_the_response_ends = &permit;
            frame
        };
        Ok(response.map(|body| body.map_frame(keep_permit).boxed()))
    }

    async fn forward_and_edit(
        &self,
        hop: &Hop,
        context: Context,
        head: Parts,
        mut body: CountedBody,
        length: Option<u64>,
    ) -> Result<Answer, ProxyError> {
        let (started, tenant) = (Instant::now(), hop.namespace.as_str());
        let wait = self.agent.waits.begin();
        let routed = self
            .agent
            .run(context.entry, context.request, tenant)
            .await
            .ok_or(ProxyError::AgentFailed)?;
        drop(wait);
        // The agent has copied a request without a body already.
        let has_body = length.is_none() || head.headers.contains_key(CONTENT_LENGTH);
        let mirror = routed.policy.mirror.clone().filter(|mirror| mirror.with_body && has_body);
        if let Some(filters) = routed.policy.filters.as_ref().filter(|_| has_body) {
            // Scripts see only the start of a long target.
            let target = hop.target.clone();
            let request = hawser_model::Request { target, ..routed.run.scope.request.clone() };
            let mirrors = &self.agent.backend_mirrors;
            body.copy = mirrors.after_body(mirrors.prepare(filters, &request, tenant), tenant);
        }
        let (mut whole_body, scope) = (None, mirror.as_ref().map(|_| routed.run.scope.clone()));
        let most = if mirror.is_some() { MAX_HELD_BYTES } else { FREELY_HELD_BYTES };
        // A mirror to a backend must not be the reason why the pod waits for a body.
        let streams = hop.stream
            || routed.policy.filters.as_ref().is_some_and(|filters| !filters.mirrors.is_empty());
        let holds = length.map_or(!streams, |length| length <= most as u64);
        let mut response = match context.refusal {
            Some(status) => {
                tokio::spawn(body.discard());
                answers::bare(status)
            }
            None => {
                let on_whole = |bytes: &Bytes| {
                    if let Some((mirror, scope)) = mirror.zip(scope) {
                        self.agent.mirrors.send(&mirror, &scope, bytes.clone(), tenant);
                    }
                    whole_body =
                        Some(bytes.clone()).filter(|bytes| bytes.len() <= FREELY_HELD_BYTES);
                };
                self.forward(hop, head.clone(), body, length, holds, on_whole)
                    .await
                    .unwrap_or_else(refusal)
            }
        };
        let report = response.headers_mut().remove(Hop::REPORT_HEADER);
        let (pod, is_of_pod) =
            Hop::read_report(report.as_ref().and_then(|it| it.to_str().ok()).unwrap_or_default());
        let failed = Failed {
            head,
            body: whole_body,
            route: RouteValue::parse(&context.route),
            is_of_pod,
            was_admitted: context.refusal.is_none(),
        };
        let (routed, response) = failed
            .replace(routed, response, &self.agent, &self.exit)
            .await
            .ok_or(ProxyError::AgentFailed)?;
        let seen = hawser_model::Response { pod, wait: started.elapsed(), ..Default::default() };
        let mut response =
            self.edit(routed, response, seen, tenant).await.ok_or(ProxyError::AgentFailed)?;
        response.headers_mut().remove(Hop::REPORT_HEADER);
        response.headers_mut().extend(
            report.map(|report| (http::HeaderName::from_static(Hop::REPORT_HEADER), report)),
        );
        Ok(response)
    }

    /// `on_whole` gets the body if all of it is held.
    async fn forward(
        &self,
        hop: &Hop,
        mut head: Parts,
        mut body: CountedBody,
        length: Option<u64>,
        holds: bool,
        on_whole: impl FnOnce(&Bytes),
    ) -> Result<Answer, ProxyError> {
        let wait = self.agent.waits.begin();
        let prepare = async {
            // Connecting first binds the request to the worker that routed it, which a reload or a
            // shutdown may stop listening while the body is held.
            let exit = exit::connect(&self.exit).await?;
            let held = if holds {
                Held::take(&mut body, &self.held_bodies, &hop.namespace).await?
            } else {
                Held::default()
            };
            Ok((exit, held))
        };
        let (mut exit, held) = match prepare.await {
            Ok(prepared) => prepared,
            Err(error) => {
                tokio::spawn(body.discard());
                return Err(error);
            }
        };
        drop(wait);

        let (failure, mut failed) = oneshot::channel();
        let (is_whole, bytes) = (held.is_whole, Bytes::from_owner(held));
        match length {
            Some(_) => None,
            None if is_whole => head.headers.insert(CONTENT_LENGTH, bytes.len().into()),
            // Without this header, hyper would take a GET to have no body.
            None => head.headers.insert(TRANSFER_ENCODING, HeaderValue::from_static("chunked")),
        };
        let upload = if is_whole {
            on_whole(&bytes);
            Either::Left(Full::new(bytes))
        } else {
            let (mut out, upload) = Channel::new(1);
            tokio::spawn(async move {
                let _ = out.send_data(bytes).await;
                body.stream(out, failure).await;
            });
            Either::Right(upload)
        };
        let response = exit.send_request(Request::from_parts(head, upload)).await;
        if let Ok(error) = failed.try_recv() {
            return Err(error.into());
        }
        Ok(response.map_err(|_| ProxyError::BackendReset)?.map(BodyExt::boxed))
    }

    async fn edit(
        &self,
        routed: Routed,
        response: Answer,
        mut seen: hawser_model::Response,
        tenant: &str,
    ) -> Option<Answer> {
        let Routed { mut run, may_be_slow, policy } = routed;
        if !policy.script.as_ref().is_some_and(|script| script.acts_on_response()) {
            return Some(response);
        }
        let (mut head, body) = response.into_parts();
        (seen.status, seen.headers) = (head.status.as_u16(), listed_headers(&head.headers));
        let (substitution, seen) = self
            .agent
            .compute(may_be_slow, tenant, move || (run.edit_response(&mut seen), seen))
            .await?;
        head.headers = header_map(seen.headers.iter());
        // A part of a body, whose range the headers give, must keep its length.
        let Some(substitution) = substitution.filter(|_| seen.status != 206) else {
            return Some(Answer::from_parts(head, body));
        };
        for name in [CONTENT_LENGTH, ETAG, LAST_MODIFIED, ACCEPT_RANGES] {
            head.headers.remove(name);
        }
        Some(Answer::from_parts(head, Substituted::new(body, substitution)?.boxed()))
    }
}

impl From<BodyError> for ProxyError {
    fn from(error: BodyError) -> Self {
        match error {
            BodyError::TooLarge => Self::BodyTooLarge,
            BodyError::Broken => Self::BadRequest,
        }
    }
}
