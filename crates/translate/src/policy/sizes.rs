//! Room for headers, and timeouts.

use std::time::Duration;

use hawser_model::{Policy, Settings};
use hawser_nginx::catalogue::annotations::*;
use hawser_nginx::snippet::Snippet;
use hawser_nginx::values::scalars;

use super::builder::Builder;
use crate::report::Reason;

impl Builder<'_, '_> {
    /// Returns `None` if the room that every route has is enough.
    pub(super) fn header_room(&mut self) -> Option<u32> {
        let settings = &self.config.settings;
        let room = scalars::header_room(self.own().own(PROXY_BUFFER_SIZE)?);
        if room > settings.max_header_room.max(settings.header_room) {
            let message = format!(
                "headers get {} KiB, the limit of the ConfigMap's max-header-buffer-size; ask for no more",
                settings.max_header_room / 1024
            );
            self.report(Reason::InvalidAnnotation, PROXY_BUFFER_SIZE.entry, message);
        }
        (room > settings.header_room).then_some(room)
    }

    /// HAProxy has one timeout for both directions, so the longer of the two applies.
    pub(super) fn idle_timeout(&self) -> Option<Duration> {
        let read = self.own().own(PROXY_READ_TIMEOUT);
        let Some(send) = self.own().own(PROXY_SEND_TIMEOUT) else { return read };
        Some(read.unwrap_or(self.config.settings.timeouts.backend).max(send))
    }
}

/// Takes a snippet's sizes and timeouts where the policy has none of its own.
pub fn inherit(policy: &mut Policy, snippet: &Snippet) {
    let raised_limit = snippet.header_limit.filter(|limit| *limit > Settings::DEFAULT_HEADER_LIMIT);
    policy.header_limit = policy.header_limit.max(raised_limit);
    policy.header_room = policy.header_room.max(snippet.header_room);
    policy.body_limit = policy.body_limit.or(snippet.body_limit);
    policy.idle_timeout = policy.idle_timeout.or(snippet.idle_timeout);
    policy.connect_timeout = policy.connect_timeout.or(snippet.connect_timeout);
    policy.unlogged |= snippet.unlogged;
}
