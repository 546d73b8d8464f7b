use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use hawser_haproxy::ProxyError;
use hawser_haproxy::spoe::Hop;
use http::header::{CONNECTION, CONTENT_LENGTH, CONTENT_TYPE, EXPECT, TRANSFER_ENCODING, UPGRADE};
use http::{HeaderValue, Request, Response, StatusCode};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Channel, Either, Full};
use hyper::body::Incoming;
use hyper::client::conn::http1::{self as client, SendRequest};
use hyper::server::conn::http1 as server;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::UnixStream;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::body::{BodyError, CountedBody};
use crate::budget::Budget;
use crate::limiter::{Limiter, Permit};
use crate::socket::Socket;
use crate::waits::Waits;

/// A body that ends within this reaches the pod with a `Content-Length`.
const MAX_HELD_BYTES: usize = 1 << 20;
/// This much is held without a share, so the usual short body never waits for one.
const FREELY_HELD_BYTES: usize = 32 << 10;
/// A slower body is streamed from then on.
const HOLD_DEADLINE: Duration = Duration::from_secs(60);
const CONNECT_DEADLINE: Duration = Duration::from_secs(10);
const MAX_WAITING: usize = 1024;
/// Bounds both a message's headers and what a stalled connection holds.
const BUFFER_BYTES: usize = 160 << 10;
/// Above `tune.http.maxhdr` in `templates/parts/global.tera`.
const MAX_HEADERS: usize = 320;

type Upload = Either<Full<Bytes>, Channel<Bytes, BodyError>>;
type Answer = Response<BoxBody<Bytes, hyper::Error>>;

/// HAProxy's timeouts on both sides bound every wait that has none here.
pub struct Relay {
    exit: PathBuf,
    requests: Limiter,
    held_bodies: Limiter,
    waits: Waits,
}

/// The start of a body, or all of it.
#[derive(Default)]
struct Held {
    bytes: Vec<u8>,
    is_whole: bool,
    permit: Option<Permit>,
}

/// The permit is given back when the last of the bytes has been sent.
impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Relay {
    pub fn new(exit: PathBuf, budget: Budget, waits: Waits) -> Self {
        Self {
            exit,
            // A request that waited would hold a descriptor too.
            requests: Limiter::of_share(budget.relayed, 0),
            held_bodies: Limiter::of_share(budget.held_bodies, MAX_WAITING),
            waits,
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
                async move { Ok::<_, Infallible>(relay.forward(request).await.unwrap_or_else(refusal)) }
            });
            tokio::spawn(builder.serve_connection(stream, service));
        }
    }

    async fn forward(&self, request: Request<Incoming>) -> Result<Answer, ProxyError> {
        let (mut head, body) = request.into_parts();
        let hop = head.headers.get(Hop::HEADER).and_then(|value| Hop::parse(value.to_str().ok()?));
        let hop = hop.ok_or(ProxyError::Internal)?;
        let mut body = CountedBody::new(body, hop.body_limit);
        let wait = self.waits.begin();
        let (permit, mut exit, held) = match self.prepare(&hop, &mut body).await {
            Ok(prepared) => prepared,
            Err(error) => {
                tokio::spawn(body.discard());
                return Err(error);
            }
        };
        drop(wait);

        for name in [CONNECTION, EXPECT, TRANSFER_ENCODING, UPGRADE] {
            head.headers.remove(name);
        }
        let (failure, mut failed) = oneshot::channel();
        let upload = if held.is_whole {
            head.headers.insert(CONTENT_LENGTH, held.bytes.len().into());
            Either::Left(Full::new(Bytes::from_owner(held)))
        } else {
            // Without this header, hyper would take a GET to have no body.
            head.headers.insert(TRANSFER_ENCODING, HeaderValue::from_static("chunked"));
            let (mut out, upload) = Channel::new(1);
            tokio::spawn(async move {
                let _ = out.send_data(Bytes::from_owner(held)).await;
                body.stream(out, failure).await;
            });
            Either::Right(upload)
        };
        let response = exit.send_request(Request::from_parts(head, upload)).await;
        if let Ok(error) = failed.try_recv() {
            return Err(error.into());
        }
        let response = response.map_err(|_| ProxyError::BackendReset)?;
        let keep_permit = move |frame| {
            let _held_until_the_response_ends = &permit;
            frame
        };
        Ok(response.map(|body| body.map_frame(keep_permit).boxed()))
    }

    async fn prepare(
        &self,
        hop: &Hop,
        body: &mut CountedBody,
    ) -> Result<(Permit, SendRequest<Upload>, Held), ProxyError> {
        let permit = self.requests.try_acquire(&hop.namespace).ok_or(ProxyError::Overloaded)?;
        // Connecting first binds the request to the worker that routed it, which a reload or a
        // shutdown may stop listening while the body is held.
        let exit = timeout(CONNECT_DEADLINE, self.connect()).await.ok().flatten();
        let exit = exit.ok_or(ProxyError::ShuttingDown)?;
        let mut held = Held::default();
        if !hop.stream
            && let Ok(outcome) = timeout(HOLD_DEADLINE, self.hold(hop, body, &mut held)).await
        {
            outcome?;
        }
        Ok((permit, exit, held))
    }

    /// A body for which the namespace has no memory to spare is streamed, and counted all the same.
    async fn hold(
        &self,
        hop: &Hop,
        body: &mut CountedBody,
        held: &mut Held,
    ) -> Result<(), BodyError> {
        held.is_whole = body.hold(&mut held.bytes, FREELY_HELD_BYTES).await?;
        if !held.is_whole {
            held.permit = self.held_bodies.acquire(&hop.namespace).await;
        }
        if held.permit.is_some() {
            held.is_whole = body.hold(&mut held.bytes, MAX_HELD_BYTES).await?;
        }
        Ok(())
    }

    async fn connect(&self) -> Option<SendRequest<Upload>> {
        let stream = TokioIo::new(UnixStream::connect(&self.exit).await.ok()?);
        let mut builder = client::Builder::new();
        builder.max_buf_size(BUFFER_BYTES).max_headers(MAX_HEADERS);
        let (sender, connection) = builder.handshake(stream).await.ok()?;
        tokio::spawn(connection);
        Some(sender)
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

fn refusal(error: ProxyError) -> Answer {
    let status = match error {
        ProxyError::BodyTooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        ProxyError::BadRequest => StatusCode::BAD_REQUEST,
        ProxyError::BackendReset => StatusCode::BAD_GATEWAY,
        _ => StatusCode::SERVICE_UNAVAILABLE,
    };
    let page = Full::from(format!("<html><body><h1>{}</h1></body></html>\n", status.as_u16()));
    let mut response = Response::new(page.map_err(|never| match never {}).boxed());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/html"));
    if let Ok(report) = HeaderValue::try_from(Hop::report(error)) {
        response.headers_mut().insert(Hop::REPORT_HEADER, report);
    }
    response
}
