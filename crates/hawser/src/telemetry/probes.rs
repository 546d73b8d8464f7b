//! `/healthz`, `/readyz` and `/metrics`, and `/explain` for this machine alone.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use http::{HeaderMap, Request, Response, StatusCode, header};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use super::metrics::Metrics;
use crate::explanation::{QUESTION_HEADER, Question, explain};
use crate::lifecycle::Lifecycle;
use crate::queries::Asker;

const MAX_CONNECTIONS: usize = 256;
const HEADER_DEADLINE: Duration = Duration::from_secs(5);
const CONNECTION_DEADLINE: Duration = Duration::from_secs(30);

pub async fn serve(
    listener: TcpListener,
    lifecycle: Lifecycle,
    metrics: Arc<Metrics>,
    asker: Asker,
) {
    let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(slot) = slots.clone().acquire_owned().await {
        let Ok((stream, peer)) = listener.accept().await else {
            // Out of descriptors, most likely.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let (lifecycle, metrics) = (lifecycle.clone(), metrics.clone());
        // An explanation tells of every namespace.
        let asker = peer.ip().to_canonical().is_loopback().then(|| asker.clone());
        tokio::spawn(async move {
            let service = service_fn(async |request| {
                Ok::<_, Infallible>(answer(request, &lifecycle, &metrics, asker.as_ref()).await)
            });
            let mut server = http1::Builder::new();
            server.keep_alive(false).timer(TokioTimer::new()).header_read_timeout(HEADER_DEADLINE);
            let _ = timeout(
                CONNECTION_DEADLINE,
                server.serve_connection(TokioIo::new(stream), service),
            )
            .await;
            drop(slot);
        });
    }
}

async fn answer(
    request: Request<Incoming>,
    lifecycle: &Lifecycle,
    metrics: &Arc<Metrics>,
    asker: Option<&Asker>,
) -> Response<String> {
    let verdict = |ok, otherwise: &str| match ok {
        true => (StatusCode::OK, "ok\n".to_owned()),
        false => (StatusCode::SERVICE_UNAVAILABLE, format!("{otherwise}\n")),
    };
    let (status, body) = match request.uri().path() {
        "/healthz" => {
            verdict(lifecycle.is_alive(), "HAProxy has not been seen serving for too long")
        }
        "/readyz" if lifecycle.stop.is_cancelled() => verdict(false, "stopping"),
        "/readyz" => {
            verdict(lifecycle.is_ready(), "HAProxy is not serving; the log says what it waits for")
        }
        "/metrics" => {
            // With thousands of routes this takes a while, and the watches share these threads.
            let metrics = metrics.clone();
            (
                StatusCode::OK,
                tokio::task::spawn_blocking(move || metrics.text()).await.unwrap_or_default(),
            )
        }
        "/explain" if let Some(asker) = asker => {
            match explanation(request.headers(), asker).await {
                Some(json) => (StatusCode::OK, json),
                None => verdict(false, "it has applied no routes yet, or is loading them"),
            }
        }
        _ => (StatusCode::NOT_FOUND, "try /healthz, /readyz or /metrics\n".to_owned()),
    };
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response
        .headers_mut()
        .insert(header::CONTENT_TYPE, header::HeaderValue::from_static(prometheus::TEXT_FORMAT));
    response
}

async fn explanation(headers: &HeaderMap, asker: &Asker) -> Option<String> {
    let question: Question =
        serde_json::from_slice(headers.get(QUESTION_HEADER)?.as_bytes()).ok()?;
    let request = question.request().ok()?;
    let answer = asker.ask(move |translator, applied| {
        Some(explain(applied?, translator, &question, request, &|_| true))
    });
    serde_json::to_string(&answer.await??).ok()
}
