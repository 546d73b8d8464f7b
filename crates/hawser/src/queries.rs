//! Questions for the sync loop, which alone holds the model. It answers between two changes.

use std::time::Duration;

use hawser_model::Model;
use hawser_translate::Translator;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

const MAX_QUEUED: usize = 64;
const PATIENCE: Duration = Duration::from_secs(2);

/// It gets the model that HAProxy runs, if any, and must be quick.
pub type Query = Box<dyn FnOnce(&Translator, Option<&Model>) + Send>;

#[derive(Clone)]
pub struct Asker(mpsc::Sender<Query>);

pub fn channel() -> (Asker, mpsc::Receiver<Query>) {
    let (sender, receiver) = mpsc::channel(MAX_QUEUED);
    (Asker(sender), receiver)
}

impl Asker {
    /// `None` while the loop is starting, loading or stopping.
    pub async fn ask<T: Send + 'static>(
        &self,
        question: impl FnOnce(&Translator, Option<&Model>) -> T + Send + 'static,
    ) -> Option<T> {
        let (reply, answer) = oneshot::channel();
        self.0
            .try_send(Box::new(move |translator, applied| {
                drop(reply.send(question(translator, applied)))
            }))
            .ok()?;
        timeout(PATIENCE, answer).await.ok()?.ok()
    }
}
