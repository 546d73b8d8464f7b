//! Hands translation's verdicts from the sync loop to the writers.

use std::sync::Arc;

use hawser_translate::gateway::{ObjectId, Verdict};

use super::services::Requests;
use super::status::Register;
use crate::watch::{Feed, SourceId};

#[derive(Clone)]
pub struct Verdicts {
    pub(super) register: Register,
    pub(super) requests: Requests,
    /// The watches of the kinds that decide whether a route's parent is ours.
    pub(super) parents: Vec<SourceId>,
}

impl Verdicts {
    /// `changed` must follow from all that `feed` has handed on. This never waits.
    pub fn publish(&self, changed: Vec<(ObjectId, Option<Arc<Verdict>>)>, feed: &Feed) {
        self.requests.follow(&changed);
        self.register.judge(changed, self.parents.iter().all(|id| feed.is_readable(*id)));
    }
}
