//! The queue from the watches and lookups to the sync loop.

use std::time::Instant;

use hawser_translate::Change;
use tokio::sync::mpsc;

use crate::status::IngressStatus;

pub const MAX_QUEUED: usize = 1024;

pub struct Update {
    pub change: Change,
    /// For an Ingress that exists, the fields that status needs and `change` leaves out.
    pub ingress_status: Option<IngressStatus>,
    pub arrived: Instant,
}

impl From<Change> for Update {
    fn from(change: Change) -> Self {
        Self { change, ingress_status: None, arrived: Instant::now() }
    }
}

pub enum Message {
    Update(Update),
    /// Each reflector sends this once, when start-up need no longer wait for it.
    FirstListDone,
}

pub struct Feed {
    messages: mpsc::Receiver<Message>,
    /// How many reflectors have yet to finish their first list.
    unlisted: usize,
}

impl Feed {
    pub fn new(messages: mpsc::Receiver<Message>, reflectors: usize) -> Self {
        Self { messages, unlisted: reflectors }
    }

    /// Waits for a message, and takes all that are queued. Safe to cancel.
    pub async fn next(&mut self) -> Vec<Update> {
        let mut messages = Vec::new();
        self.messages.recv_many(&mut messages, MAX_QUEUED).await;
        let mut updates = Vec::with_capacity(messages.len());
        for message in messages {
            match message {
                Message::Update(update) => updates.push(update),
                Message::FirstListDone => self.unlisted -= 1,
            }
        }
        updates
    }

    pub fn has_listed_everything(&self) -> bool {
        self.unlisted == 0
    }
}
