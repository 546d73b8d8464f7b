//! The admin server: `/healthz`, `/readyz`, `/metrics`, and `/explain` for clients on this machine.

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

use crate::explanation::{QUESTION_HEADER, Question, explain};
use crate::lifecycle::Lifecycle;
use crate::queries::QuerySender;
use crate::telemetry::metrics::Metrics;

const MAX_CONNECTIONS: usize = 256;
const HEADER_DEADLINE: Duration = Duration::from_secs(5);
const CONNECTION_DEADLINE: Duration = Duration::from_secs(30);

pub async fn serve(
    listener: TcpListener,
    lifecycle: Lifecycle,
    metrics: Arc<Metrics>,
    queries: QuerySender,
) {
    let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(slot) = slots.clone().acquire_owned().await {
        let Ok((stream, peer)) = listener.accept().await else {
            // The process is most likely out of descriptors, so give connections time to end.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let (lifecycle, metrics) = (lifecycle.clone(), metrics.clone());
        // An explanation reveals Ingresses of every namespace, so only local clients get one.
        let queries = peer.ip().to_canonical().is_loopback().then(|| queries.clone());
        tokio::spawn(async move {
            let Ok(stream) = crate::proxy_header::skip(stream).await else { return };
            let service = service_fn(async |request| {
                Ok::<_, Infallible>(answer(request, &lifecycle, &metrics, queries.as_ref()).await)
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
    queries: Option<&QuerySender>,
) -> Response<String> {
    let probe = |ok, otherwise: &str| match ok {
        true => (StatusCode::OK, "ok\n".to_owned()),
        false => (StatusCode::SERVICE_UNAVAILABLE, format!("{otherwise}\n")),
    };
    let (status, body) = match request.uri().path() {
        "/healthz" => probe(lifecycle.is_alive(), "HAProxy has not been seen serving for too long"),
        "/readyz" if lifecycle.stop.is_cancelled() => probe(false, "stopping"),
        "/readyz" => {
            probe(lifecycle.is_ready(), "HAProxy is not serving; the log says what it waits for")
        }
        "/metrics" => {
            // With thousands of routes this takes a while, and the watches share these threads.
            let metrics = metrics.clone();
            match tokio::task::spawn_blocking(move || metrics.text()).await {
                Ok(Ok(text)) => (StatusCode::OK, text),
                _ => (StatusCode::INTERNAL_SERVER_ERROR, "cannot gather the metrics\n".to_owned()),
            }
        }
        "/explain" if let Some(queries) = queries => {
            match explanation(request.headers(), queries).await {
                Some(Ok(json)) => (StatusCode::OK, json),
                Some(Err(error)) => (StatusCode::BAD_REQUEST, format!("{error}\n")),
                None => probe(false, "it has applied no routes yet, or is loading them"),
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

async fn explanation(headers: &HeaderMap, queries: &QuerySender) -> Option<anyhow::Result<String>> {
    let question: Question =
        serde_json::from_slice(headers.get(QUESTION_HEADER)?.as_bytes()).ok()?;
    let request = question.request().ok()?;
    let answer = queries.ask(move |translator, proxy| {
        let ejected = |id: &_| proxy.ejected(id);
        Some(explain(proxy.applied()?, translator, &question, request, &|_| true, &ejected))
    });
    let explanation = answer.await.flatten()?;
    Some(explanation.and_then(|it| Ok(serde_json::to_string(&it)?)))
}
