//! The task that fetches one certificate's response, and fetches it again before it runs out.

use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use hawser_model::{Certificate, Digest, Staple};
use http::{Request, StatusCode, header};
use http_body_util::{BodyExt, Full, Limited};
use tokio::sync::{Semaphore, mpsc, watch};
use tokio::time::{sleep, timeout};
use tracing::{debug, info, warn};

use super::metrics::{Fetch, OcspMetrics};
use super::protocol::{Answer, Inquiry, Unaskable};
use crate::client::Clients;

const DEADLINE: Duration = Duration::from_secs(10);
/// Every handshake that asks for the response carries it. A usual one has under 2 kB.
const MAX_RESPONSE_BYTES: usize = 16 << 10;
/// The pause after a failure, which doubles each time.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);
/// Each new response costs HAProxy as much as a new certificate.
const SOONEST_RENEWAL: Duration = Duration::from_secs(30);
/// So a revocation is stapled within about this time.
const LATEST_RENEWAL: Duration = Duration::from_secs(6 * 3600);

type Failure = Box<dyn Error + Send + Sync>;

/// What the tasks of all certificates share.
#[derive(Clone)]
pub struct Context {
    pub clients: Clients,
    pub allow_local: watch::Receiver<bool>,
    /// Limits the requests of all namespaces together.
    pub requests: Arc<Semaphore>,
    pub metrics: OcspMetrics,
    pub staples: mpsc::Sender<(Digest, Staple)>,
}

pub struct Renewal {
    pub context: Context,
    /// Where the certificate is from, for the log.
    pub secret: String,
    /// Limits the requests of the Secret's namespace.
    pub share: Arc<Semaphore>,
}

impl Renewal {
    /// Runs until it is aborted.
    pub async fn run(mut self, certificate: &Certificate) {
        let secret = self.secret.clone();
        let inquiry = match Inquiry::new(&certificate.chain_der()) {
            Ok(inquiry) => inquiry,
            Err(why @ Unaskable::NoResponder) => {
                return debug!(%secret, "a certificate gets no OCSP response: {why}");
            }
            Err(why) => {
                warn!(%secret, "a certificate gets no OCSP response: {why}");
                let _counted = self.context.metrics.unstapled();
                return std::future::pending().await;
            }
        };
        let responder = inquiry.responder.to_string();
        let mut unstapled = Some(self.context.metrics.unstapled());
        let (mut current, mut failures) = (None::<Answer>, 0);
        loop {
            let pause = match self.fetch(&inquiry, current.as_ref()).await {
                Ok(answer) => {
                    if std::mem::take(&mut failures) > 0 {
                        info!(%secret, ?responder, "fetched an OCSP response after all");
                    }
                    self.publish(certificate.chain_digest(), &answer).await;
                    let left = answer.staple.usable_until.duration_since(SystemTime::now());
                    (current, unstapled) = (Some(answer), None);
                    until_renewal(left.unwrap_or_default())
                }
                Err(error) => {
                    self.context.metrics.count(Fetch::Failed);
                    let is_stapled = current.as_ref().is_some_and(|it| it.staple.is_usable());
                    let has_lapsed = !is_stapled && unstapled.is_none();
                    if has_lapsed {
                        unstapled = Some(self.context.metrics.unstapled());
                    }
                    if failures == 0 || has_lapsed {
                        let served = if is_stapled { "with the last one" } else { "without one" };
                        warn!(%secret, ?responder, "cannot fetch an OCSP response, so the certificate is served {served}: {}", root_cause(&*error));
                    }
                    failures += 1;
                    until_retry(failures)
                }
            };
            // The jitter keeps certificates and replicas from asking all at once.
            tokio::select! {
                () = sleep(pause.mul_f64(1.0 - fastrand::f64() / 10.0)) => {}
                Ok(()) = self.context.allow_local.changed(), if failures > 0 => {}
            }
        }
    }

    async fn publish(&self, chain: Digest, answer: &Answer) {
        if answer.is_revoked {
            warn!(secret = %self.secret, "a certificate has been revoked, and its OCSP response tells clients so; replace it");
        }
        self.context.metrics.count(if answer.is_revoked { Fetch::Revoked } else { Fetch::Good });
        let _ = self.context.staples.send((chain, answer.staple.clone())).await;
    }

    async fn fetch(
        &mut self,
        inquiry: &Inquiry,
        current: Option<&Answer>,
    ) -> Result<Answer, Failure> {
        // In this order, a namespace never has more than its share in the common queue.
        let _permits = (self.share.acquire().await?, self.context.requests.acquire().await?);
        let request = Request::post(&inquiry.responder)
            .header(header::CONTENT_TYPE, "application/ocsp-request")
            .header(header::CONNECTION, "close")
            .body(Full::new(Bytes::copy_from_slice(&inquiry.request)))?;
        let client = self.context.clients.get(*self.context.allow_local.borrow_and_update());
        let exchange = async {
            let (head, body) = client.request(request).await?.into_parts();
            if head.status != StatusCode::OK {
                return Err(format!("the responder answered with status {}", head.status).into());
            }
            Ok::<_, Failure>(Limited::new(body, MAX_RESPONSE_BYTES).collect().await?.to_bytes())
        };
        let late = |_| format!("the responder did not answer within {} s", DEADLINE.as_secs());
        let body = timeout(DEADLINE, exchange).await.map_err(late)??;
        let answer = inquiry.check(&body, SystemTime::now())?;
        // A stale cache must not undo a revocation.
        if current.is_some_and(|current| answer.issued < current.issued) {
            return Err("the response is older than the last one".into());
        }
        Ok(answer)
    }
}

/// Half of a response's remaining life is left for trying again.
pub fn until_renewal(left: Duration) -> Duration {
    (left / 2).clamp(SOONEST_RENEWAL, LATEST_RENEWAL)
}

pub fn until_retry(failures: u32) -> Duration {
    FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(failures.saturating_sub(1))).min(LONGEST_PAUSE)
}

/// The HTTP client's own errors say only which step failed.
fn root_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    error.source().map_or(error, root_cause)
}
