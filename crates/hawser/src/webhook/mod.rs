//! The validating webhook. It rehearses an edit with the controller's own translator, in memory, and
//! whenever it cannot tell, it lets the edit through.

mod certificate;
mod review;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use http::{Method, Request, Response, StatusCode, header};
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use kube::Client;
use tokio::net::TcpListener;
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, watch};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use crate::flags::Flags;
use crate::ports;
use crate::queries::Asker;
use review::Reviewer;

const MAX_CONNECTIONS: usize = 256;
const MAX_REVIEWS_AT_ONCE: usize = 4;
/// The old and the new object, each at the API server's own limit.
const MAX_BODY_BYTES: usize = 7 << 20;
const DEADLINE: Duration = Duration::from_secs(5);

pub fn start(client: &Client, flags: &Flags, asker: Asker) -> Result<()> {
    let Some(address) = flags.webhook.validating_webhook else { return Ok(()) };
    let listener = ports::listen("--validating-webhook", address)?;
    let reviewer = Reviewer { asker, client: client.clone(), runtime: Handle::current() };
    tokio::spawn(serve(listener, certificate::start(client, flags), reviewer));
    Ok(())
}

async fn serve(
    listener: TcpListener,
    tls: watch::Receiver<Option<TlsAcceptor>>,
    reviewer: Reviewer,
) {
    let (slots, reviews) =
        (Arc::new(Semaphore::new(MAX_CONNECTIONS)), Arc::new(Semaphore::new(MAX_REVIEWS_AT_ONCE)));
    while let Ok(slot) = slots.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // Out of descriptors, most likely.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let (tls, reviewer, reviews) = (tls.borrow().clone(), reviewer.clone(), reviews.clone());
        tokio::spawn(async move {
            let (_slot, _) = (slot, stream.set_nodelay(true));
            let stream = timeout(DEADLINE, tls?.accept(stream)).await.ok()?.ok()?;
            let service = service_fn(async |request| {
                let answer = timeout(DEADLINE, answer(request, reviewer.clone(), &reviews)).await;
                Ok::<_, Infallible>(answer.unwrap_or_else(|_| {
                    plain(StatusCode::REQUEST_TIMEOUT, "the review took too long")
                }))
            });
            let mut server = http1::Builder::new();
            // The API server does not send a review again if an idle connection has just closed.
            server.keep_alive(false).timer(TokioTimer::new()).header_read_timeout(DEADLINE);
            timeout(3 * DEADLINE, server.serve_connection(TokioIo::new(stream), service))
                .await
                .ok()
                .map(drop)
        });
    }
}

async fn answer(
    request: Request<Incoming>,
    reviewer: Reviewer,
    reviews: &Arc<Semaphore>,
) -> Response<String> {
    if request.method() != Method::POST || request.uri().path() != "/validate" {
        return plain(StatusCode::NOT_FOUND, "POST an AdmissionReview to /validate");
    }
    let Ok(turn) = reviews.clone().acquire_owned().await else {
        return plain(StatusCode::SERVICE_UNAVAILABLE, "stopping");
    };
    let Ok(body) = Limited::new(request.into_body(), MAX_BODY_BYTES).collect().await else {
        return plain(
            StatusCode::PAYLOAD_TOO_LARGE,
            "the body is cut short, or over the limit of 7 MiB",
        );
    };
    // A large Ingress takes a while, and the watches share these threads.
    let review = tokio::task::spawn_blocking(move || (reviewer.answer(&body.to_bytes()), turn).0);
    let Ok(Some(review)) = review.await else {
        return plain(
            StatusCode::BAD_REQUEST,
            "the body is no AdmissionReview of admission.k8s.io/v1",
        );
    };
    let mut response = Response::new(review.to_string());
    response
        .headers_mut()
        .insert(header::CONTENT_TYPE, header::HeaderValue::from_static("application/json"));
    response
}

fn plain(status: StatusCode, text: &str) -> Response<String> {
    let mut response = Response::new(format!("{text}\n"));
    *response.status_mut() = status;
    response
}
