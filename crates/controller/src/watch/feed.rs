//! The queue from the watches and lookups to the sync loop.

use std::time::Instant;

use hawser_translate::Change;
use tokio::sync::mpsc;

pub const MAX_QUEUED: usize = 1024;
/// Start-up goes on without a [`Source`] whose list fails this often while the required ones work.
const FAILURES_BEFORE_SKIPPING: u32 = 3;

pub enum Message {
    /// A change, and when it arrived.
    Change(Change, Instant),
    /// Changes that are safe only together, such as those of a relist, and when they arrived.
    Batch(Vec<Change>, Instant),
    /// Each reflector sends this once, when start-up need no longer wait for it.
    FirstListDone,
    Availability(SourceId, Availability),
}

/// The sending end for a watch that Ingresses can do without.
#[derive(Clone)]
pub struct Source {
    pub id: SourceId,
    sender: mpsc::Sender<Message>,
}

#[derive(Clone, Copy)]
pub struct SourceId(usize);

#[derive(Clone, Copy)]
pub enum Availability {
    /// All that exists has been sent, which is nothing if the kind is not installed.
    Listed,
    Forbidden,
    /// A call failed for another reason.
    Failed,
}

#[derive(Default)]
struct SourceState {
    is_awaited: bool,
    is_readable: bool,
    failures: u32,
}

impl Source {
    pub async fn send(&self, changes: Vec<Change>) {
        if !changes.is_empty() {
            let _ = self.sender.send(changes.into()).await;
        }
    }

    /// It goes through the queue, so that it takes effect only after the changes before it.
    pub async fn report(&self, availability: Availability) {
        let _ = self.sender.send(Message::Availability(self.id, availability)).await;
    }
}

impl From<Change> for Message {
    fn from(change: Change) -> Self {
        Self::Change(change, Instant::now())
    }
}

impl From<Vec<Change>> for Message {
    fn from(changes: Vec<Change>) -> Self {
        Self::Batch(changes, Instant::now())
    }
}

pub struct Feed {
    sender: mpsc::Sender<Message>,
    messages: mpsc::Receiver<Message>,
    /// How many reflectors have yet to finish their first list.
    unlisted: usize,
    sources: Vec<SourceState>,
    /// When the oldest change arrived that has been handed on and is not served yet.
    pub unserved_since: Option<Instant>,
}

impl Feed {
    pub fn new(
        sender: mpsc::Sender<Message>,
        messages: mpsc::Receiver<Message>,
        reflectors: usize,
    ) -> Self {
        Self { sender, messages, unlisted: reflectors, sources: Vec::new(), unserved_since: None }
    }

    /// Start-up waits until the source reports its [`Availability`].
    pub fn add_source(&mut self) -> Source {
        let id = SourceId(self.sources.len());
        self.sources.push(SourceState { is_awaited: true, ..SourceState::default() });
        Source { id, sender: self.sender.clone() }
    }

    /// Whether the changes that were handed on so far include all of this source's objects.
    pub fn is_readable(&self, id: SourceId) -> bool {
        self.sources.get(id.0).is_some_and(|source| source.is_readable)
    }

    /// Waits for a message, and takes all that are queued. A relist is never split. Safe to cancel.
    pub async fn next(&mut self) -> Vec<Change> {
        let mut messages = Vec::new();
        self.messages.recv_many(&mut messages, MAX_QUEUED).await;
        let mut changes = Vec::with_capacity(messages.len());
        for message in messages {
            match message {
                Message::Change(change, arrived) => {
                    self.unserved_since.get_or_insert(arrived);
                    changes.push(change);
                }
                Message::Batch(batch, arrived) => {
                    self.unserved_since.get_or_insert(arrived);
                    changes.extend(batch);
                }
                Message::FirstListDone => self.unlisted -= 1,
                Message::Availability(id, availability) => self.note(id, availability),
            }
        }
        changes
    }

    pub fn has_listed_everything(&self) -> bool {
        self.unlisted == 0 && !self.sources.iter().any(|source| source.is_awaited)
    }

    fn note(&mut self, id: SourceId, availability: Availability) {
        let Some(source) = self.sources.get_mut(id.0) else { return };
        match availability {
            Availability::Listed => (source.is_awaited, source.is_readable) = (false, true),
            Availability::Forbidden => (source.is_awaited, source.is_readable) = (false, false),
            // While the API server is down every list fails, which says nothing about this one.
            Availability::Failed if self.unlisted > 0 => {}
            Availability::Failed => {
                source.failures = source.failures.saturating_add(1);
                source.is_awaited &= source.failures < FAILURES_BEFORE_SKIPPING;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_failing_source_is_skipped_only_once_the_required_lists_work() {
        let (sender, messages) = mpsc::channel(MAX_QUEUED);
        let mut feed = Feed::new(sender.clone(), messages, 1);
        let source = feed.add_source();
        let fail = async || {
            for _ in 0..FAILURES_BEFORE_SKIPPING {
                source.report(Availability::Failed).await;
            }
        };
        fail().await;
        assert!(sender.send(Message::FirstListDone).await.is_ok());
        feed.next().await;
        assert!(!feed.has_listed_everything());
        fail().await;
        feed.next().await;
        assert!(feed.has_listed_everything() && !feed.is_readable(source.id));
    }
}
