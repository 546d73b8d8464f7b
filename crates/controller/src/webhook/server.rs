//! The webhook's HTTPS server.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use hawser_translate::AnnotationPrefix;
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

use super::certificate::{self, CertificateSource};
use super::review::Reviewer;
use crate::ports;
use crate::queries::QuerySender;

const MAX_CONNECTIONS: usize = 256;
const MAX_REVIEWS_AT_ONCE: usize = 4;
/// A review holds the old and the new object, and the API server allows 3 MiB for each.
const MAX_BODY_BYTES: usize = 7 << 20;
const DEADLINE: Duration = Duration::from_secs(5);
/// Time to read the headers, to answer, and to send the answer.
const CONNECTION_DEADLINE: Duration = DEADLINE.saturating_mul(3);

pub struct Config {
    pub address: SocketAddr,
    pub certificate: CertificateSource,
}

pub fn start(
    client: &Client,
    config: Config,
    prefix: AnnotationPrefix,
    queries: QuerySender,
) -> Result<()> {
    let listener = ports::listen("--validating-webhook", config.address)?;
    let reviewer = Reviewer { prefix, queries, client: client.clone(), runtime: Handle::current() };
    tokio::spawn(serve(listener, certificate::start(client, config.certificate), reviewer));
    Ok(())
}

async fn serve(
    listener: TcpListener,
    tls: watch::Receiver<Option<TlsAcceptor>>,
    reviewer: Reviewer,
) {
    let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    let reviews = Arc::new(Semaphore::new(MAX_REVIEWS_AT_ONCE));
    while let Ok(slot) = slots.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // The process is most likely out of descriptors, so give connections time to end.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        // Without a certificate the connection is closed, and the API server lets the edit through.
        let Some(tls) = tls.borrow().clone() else { continue };
        let (reviewer, reviews) = (reviewer.clone(), reviews.clone());
        tokio::spawn(async move {
            let _slot = slot;
            let _ = stream.set_nodelay(true);
            let Ok(Ok(stream)) = timeout(DEADLINE, tls.accept(stream)).await else { return };
            let service = service_fn(async |request| {
                let answer = timeout(DEADLINE, answer(request, reviewer.clone(), &reviews)).await;
                Ok::<_, Infallible>(answer.unwrap_or_else(|_| {
                    plain(StatusCode::REQUEST_TIMEOUT, "the review took too long")
                }))
            });
            let mut server = http1::Builder::new();
            // No connection is kept alive: if an idle one closed just as a review was sent, the API
            // server would not send that review again.
            server.keep_alive(false).timer(TokioTimer::new()).header_read_timeout(DEADLINE);
            let connection = server.serve_connection(TokioIo::new(stream), service);
            let _ = timeout(CONNECTION_DEADLINE, connection).await;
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
    let Ok(permit) = reviews.clone().acquire_owned().await else {
        return plain(StatusCode::SERVICE_UNAVAILABLE, "stopping");
    };
    let Ok(body) = Limited::new(request.into_body(), MAX_BODY_BYTES).collect().await else {
        return plain(
            StatusCode::PAYLOAD_TOO_LARGE,
            "the body is cut short, or over the limit of 7 MiB",
        );
    };
    // A large Ingress takes a while, and the watches share these threads.
    let review = tokio::task::spawn_blocking(move || {
        // The permit is held until the work ends, even if the request has timed out by then.
        let _permit = permit;
        reviewer.answer(&body.to_bytes())
    });
    let Ok(Some(review)) = review.await else {
        return plain(
            StatusCode::BAD_REQUEST,
            "the body is no AdmissionReview of admission.k8s.io/v1",
        );
    };
    let mut response = Response::new(review);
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
