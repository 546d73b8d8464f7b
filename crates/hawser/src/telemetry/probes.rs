//! `/healthz`, `/readyz` and `/metrics`.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use http::{Response, StatusCode, header};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use super::metrics::Metrics;
use crate::lifecycle::Lifecycle;

const MAX_CONNECTIONS: usize = 256;
const HEADER_DEADLINE: Duration = Duration::from_secs(5);
const CONNECTION_DEADLINE: Duration = Duration::from_secs(30);

pub async fn serve(listener: TcpListener, lifecycle: Lifecycle, metrics: Arc<Metrics>) {
    let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(slot) = slots.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // Out of descriptors, most likely.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let (lifecycle, metrics) = (lifecycle.clone(), metrics.clone());
        tokio::spawn(async move {
            let service = service_fn(|request| {
                std::future::ready(Ok::<_, Infallible>(answer(
                    request.uri().path(),
                    &lifecycle,
                    &metrics,
                )))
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

fn answer(path: &str, lifecycle: &Lifecycle, metrics: &Metrics) -> Response<String> {
    let verdict = |ok, otherwise: &str| match ok {
        true => (StatusCode::OK, "ok\n".to_owned()),
        false => (StatusCode::SERVICE_UNAVAILABLE, format!("{otherwise}\n")),
    };
    let (status, body) = match path {
        "/healthz" => {
            verdict(lifecycle.is_alive(), "HAProxy has not been seen serving for too long")
        }
        "/readyz" if lifecycle.stop.is_cancelled() => verdict(false, "stopping"),
        "/readyz" => {
            verdict(lifecycle.is_ready(), "HAProxy is not serving; the log says what it waits for")
        }
        "/metrics" => (StatusCode::OK, metrics.text()),
        _ => (StatusCode::NOT_FOUND, "try /healthz, /readyz or /metrics\n".to_owned()),
    };
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response
        .headers_mut()
        .insert(header::CONTENT_TYPE, header::HeaderValue::from_static(prometheus::TEXT_FORMAT));
    response
}
