//! The sync loop's end of the watches. Status hears of each batch as it is received, so that it
//! does not depend on HAProxy: not before the first load, nor during a slow one, nor in the drain.

use std::pin::pin;
use std::time::Instant;

use hawser_translate::{Change, ClassRules};
use k8s_openapi::api::networking::v1::Ingress;

use crate::status::{Register, StatusTracker};
use crate::watch::Feed;

/// While HAProxy is busy, reading stops once this many changes wait, and then the watches wait too.
const MAX_READ_AHEAD: usize = 1024;

pub struct Inbox {
    feed: Feed,
    /// `None` when this replica writes no status.
    status: Option<(StatusTracker, Register<Ingress>)>,
    /// Received, and not yet handed to the translator.
    pending: Vec<Change>,
    pending_since: Option<Instant>,
    /// When the oldest change arrived that was handed to the translator and is not served yet.
    pub unserved_since: Option<Instant>,
}

impl Inbox {
    pub fn new(feed: Feed, classes: ClassRules, register: Option<Register<Ingress>>) -> Self {
        let status = register.map(|register| (StatusTracker::new(classes), register));
        Self { feed, status, pending: Vec::new(), pending_since: None, unserved_since: None }
    }

    /// Waits for the next batch, which is empty if only a list has ended. Safe to cancel.
    pub async fn next(&mut self) -> Vec<Change> {
        if self.pending.is_empty() {
            self.receive().await;
        }
        self.unserved_since = self.unserved_since.or(self.pending_since.take());
        std::mem::take(&mut self.pending)
    }

    pub fn has_listed_everything(&self) -> bool {
        self.feed.has_listed_everything()
    }

    /// Awaits `work`, and receives changes whenever that has to wait.
    pub async fn receive_during<T>(&mut self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        loop {
            tokio::select! {
                biased;
                result = &mut work => return result,
                () = self.receive(), if self.pending.len() < MAX_READ_AHEAD => {}
            }
        }
    }

    /// Once routes no longer change, status still needs the watches to decide what to clear.
    pub async fn feed_status_only(mut self) {
        loop {
            self.next().await;
        }
    }

    async fn receive(&mut self) {
        let mut status_changes = Vec::new();
        for update in self.feed.next().await {
            if let Some((tracker, _)) = &mut self.status {
                tracker.apply(&update.change, update.ingress_status, &mut status_changes);
            }
            self.pending_since.get_or_insert(update.arrived);
            self.pending.push(update.change);
        }
        if let Some((_, register)) = &self.status {
            register.apply(status_changes);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use serde_json::json;
    use tokio::sync::mpsc;
    use tokio::time::timeout;

    use super::*;
    use crate::watch::{self, Message};

    /// An inbox to which the watch has just sent one Ingress of ours.
    fn inbox_with_one_ingress() -> (Inbox, Register<Ingress>, mpsc::Sender<Message>) {
        let ingress: Ingress =
            serde_json::from_value(json!({"metadata": {"namespace": "shop", "name": "site"}}))
                .unwrap();
        let (sender, messages) = mpsc::channel(1);
        let update = watch::ingress(&ingress.metadata, Some(&ingress)).unwrap();
        assert!(sender.try_send(Message::Update(update)).is_ok());
        let rules = ClassRules { names: Vec::new(), controller: "us".into(), take_classless: true };
        let register = Register::default();
        (Inbox::new(Feed::new(messages, 0), rules, Some(register.clone())), register, sender)
    }

    #[tokio::test]
    async fn status_hears_of_a_change_while_haproxy_is_busy_and_the_translator_gets_it_afterwards()
    {
        let (mut inbox, register, _sender) = inbox_with_one_ingress();
        let busy = timeout(Duration::from_secs(10), register.wait_for_work());
        inbox.receive_during(busy).await.unwrap();
        assert_eq!(inbox.unserved_since, None);
        assert_eq!(inbox.next().await.len(), 1);
        assert!(inbox.unserved_since.is_some());
    }

    #[tokio::test]
    async fn status_hears_of_a_change_during_the_drain() {
        let (inbox, register, _sender) = inbox_with_one_ingress();
        tokio::spawn(inbox.feed_status_only());
        timeout(Duration::from_secs(10), register.wait_for_work()).await.unwrap();
    }
}
