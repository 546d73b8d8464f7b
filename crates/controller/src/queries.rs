//! Questions for the sync loop, which alone holds the model. It answers between two changes.

use std::time::Duration;

use hawser_haproxy::Proxy;
use hawser_translate::Translator;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

const MAX_QUEUED: usize = 64;
const DEADLINE: Duration = Duration::from_secs(2);

/// A query gets the translator and the proxy. It holds up every change
/// while it runs, so it must be quick.
pub type Query = Box<dyn FnOnce(&Translator, &Proxy) + Send>;

#[derive(Clone)]
pub struct QuerySender(mpsc::Sender<Query>);

pub fn channel() -> (QuerySender, mpsc::Receiver<Query>) {
    let (sender, receiver) = mpsc::channel(MAX_QUEUED);
    (QuerySender(sender), receiver)
}

impl QuerySender {
    /// Returns `None` if the sync loop does not answer in time, as while it starts, loads or stops.
    pub async fn ask<T: Send + 'static>(
        &self,
        question: impl FnOnce(&Translator, &Proxy) -> T + Send + 'static,
    ) -> Option<T> {
        let (reply, answer) = oneshot::channel();
        let query: Query = Box::new(move |translator, proxy| {
            let _ = reply.send(question(translator, proxy));
        });
        self.0.try_send(query).ok()?;
        timeout(DEADLINE, answer).await.ok()?.ok()
    }
}
