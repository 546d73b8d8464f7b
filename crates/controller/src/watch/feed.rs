//! The queue from the watches and lookups to the sync loop.

use std::time::Instant;

use hawser_translate::Change;
use tokio::sync::mpsc;

pub const MAX_QUEUED: usize = 1024;

pub enum Message {
    /// A change, and when it arrived.
    Change(Change, Instant),
    /// Changes that are safe only together, such as those of a relist, and when they arrived.
    Batch(Vec<Change>, Instant),
    /// Each reflector sends this once, when start-up need no longer wait for it.
    FirstListDone,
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
    messages: mpsc::Receiver<Message>,
    /// How many reflectors have yet to finish their first list.
    unlisted: usize,
    /// When the oldest change arrived that has been handed on and is not served yet.
    pub unserved_since: Option<Instant>,
}

impl Feed {
    pub fn new(messages: mpsc::Receiver<Message>, reflectors: usize) -> Self {
        Self { messages, unlisted: reflectors, unserved_since: None }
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
            }
        }
        changes
    }

    pub fn has_listed_everything(&self) -> bool {
        self.unlisted == 0
    }
}
