//! Obeys an API server that asks to be called again later, as API Priority and Fairness does.
//!
//! This happens beneath kube's watcher, which would start a paged list again at any failure. The
//! caller's own deadline covers the pauses too.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use http::header::RETRY_AFTER;
use http::{Request, Response, StatusCode};
use kube::Client;
use kube::client::Body;
use tokio::time::sleep;
use tracing::warn;

/// As many as client-go makes.
const MAX_RETRIES: u32 = 10;
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
/// API Priority and Fairness asks for no more than this.
const LONGEST_PAUSE: Duration = Duration::from_secs(32);
const WARN_AGAIN_AFTER: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Throttling {
    last_warning: Mutex<Option<Instant>>,
}

impl Throttling {
    /// `client` is asked at each try, since its credentials may be renewed during a pause.
    pub async fn send(
        &self,
        client: impl Fn() -> Client,
        request: Request<Body>,
    ) -> kube::Result<Response<Body>> {
        let (head, body) = request.into_parts();
        for _ in 0..MAX_RETRIES {
            let Some(copy) = body.try_clone() else { break };
            let response = client().send(Request::from_parts(head.clone(), copy)).await?;
            let Some(pause) = pause_asked_by(&response) else { return Ok(response) };
            self.warn(response.status());
            drop(response);
            // Up to a quarter more, so that the replicas do not all come back at the same moment.
            sleep(pause.mul_f64(1.0 + fastrand::f64() / 4.0)).await;
        }
        client().send(Request::from_parts(head, body)).await
    }

    fn warn(&self, status: StatusCode) {
        let mut last = self.last_warning.lock().unwrap_or_else(PoisonError::into_inner);
        if last.is_none_or(|at| at.elapsed() > WARN_AGAIN_AFTER) {
            *last = Some(Instant::now());
            warn!(
                "the API server answers {status} and asks us to wait, so changes arrive late; \
                 if this lasts, give Hawser's user a FlowSchema of a higher priority"
            );
        }
    }
}

fn pause_asked_by<B>(response: &Response<B>) -> Option<Duration> {
    let header = response.headers().get(RETRY_AFTER);
    let asked = header.and_then(|value| value.to_str().ok()?.parse().ok()).map(Duration::from_secs);
    let pause = match response.status() {
        StatusCode::TOO_MANY_REQUESTS => asked.unwrap_or_default(),
        status if status.is_server_error() => asked?,
        _ => return None,
    };
    Some(pause.clamp(SHORTEST_PAUSE, LONGEST_PAUSE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pause_is_the_one_that_the_server_asks_for_within_bounds() {
        for (status, header, seconds) in [
            (429, "7", Some(7)),
            (429, "", Some(1)),
            (429, "0", Some(1)),
            (429, "86400", Some(32)),
            (503, "2", Some(2)),
            (503, "", None),
            (403, "2", None),
            (200, "2", None),
        ] {
            let response = Response::builder().status(status).header(RETRY_AFTER, header).body(());
            let pause = pause_asked_by(&response.unwrap());
            assert_eq!(pause, seconds.map(Duration::from_secs), "{status} {header}");
        }
    }
}
