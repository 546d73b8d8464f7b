//! The worker's regular check, and what must be kept up while it runs.

use std::time::Duration;

use tokio::time::Instant;
use tracing::warn;

use super::crowding::{Crowding, Usage};
use super::dropped_records::DroppedRecords;
use super::outcome::WorkerStats;
use super::worker::Worker;
use crate::capacity::Capacity;
use crate::render::{LoadContext, Sizing};
use crate::runtime::{Command, Info, RuntimeError};

const CHECK_INTERVAL: Duration = Duration::from_secs(1);
/// While a namespace nears its share of requests, the share is adjusted this often.
const BUSY_INTERVAL: Duration = Duration::from_millis(100);
/// While leftovers are due for deletion, changes get this long between two slices of that work.
const CLEANUP_PAUSE: Duration = Duration::from_millis(2);

pub struct Health {
    pub next_check: Instant,
    pub dropped_records: DroppedRecords,
    crowding: Crowding,
    next_share: Instant,
    last_ticket_key: Instant,
}

impl Health {
    pub fn new() -> Self {
        let now = Instant::now();
        Self {
            next_check: now,
            dropped_records: DroppedRecords::default(),
            crowding: Crowding::default(),
            next_share: now,
            last_ticket_key: now,
        }
    }

    /// Updates `context` to what the next load should have.
    pub async fn check(
        &mut self,
        worker: &mut Worker,
        capacity: &Capacity,
        context: &mut LoadContext,
        waiting_since: Option<std::time::Instant>,
    ) -> Result<WorkerStats, RuntimeError> {
        let more_to_delete = worker.clean_up(waiting_since).await?;
        let (info, now) = (worker.client.info().await?, Instant::now());
        if now >= self.next_share {
            let is_busy = adjust_request_share(worker, capacity, context, &info).await?;
            self.next_share = now + if is_busy { BUSY_INTERVAL } else { CHECK_INTERVAL };
        }
        self.next_check = if more_to_delete { now + CLEANUP_PAUSE } else { self.next_share };

        let tls = &worker.running.model.settings.tls;
        if tls.session_tickets && now - self.last_ticket_key >= tls.session_lifetime {
            self.last_ticket_key = now;
            // An operator's template need not use the keys.
            worker.client.attempt(&[Command::add_ticket_key(context.ticket_keys.rotate())]).await?;
        }

        let (connections, requests) = (info.number("CurrConns"), info.number("CurrStreams"));
        let limit = Sizing::client_connections(info.number("Maxconn"));
        let became_full = self.crowding.observe(Usage { connections, requests, limit }, now);
        if became_full {
            warn!(
                connections,
                requests,
                "HAProxy has reached its limit on connections, so new clients wait; add replicas, or give each more memory or CPU"
            );
        }
        context.short_timeouts = self.crowding.wants_short_timeouts();

        Ok(WorkerStats {
            dropped_records: self.dropped_records.take(&info),
            info,
            leftovers: worker.running.leftover_count(),
            ejected: worker.ejections.count(),
            ejected_pods: worker.ejections.sample(),
            became_full,
        })
    }
}

/// Lets a namespace open as many more requests as would fit the free memory if all of them stalled.
/// Requests that hold no buffer, such as quiet WebSockets, leave that room free, and so the share
/// grows with them. Returns whether some namespace has used half of that room.
async fn adjust_request_share(
    worker: &mut Worker,
    capacity: &Capacity,
    context: &LoadContext,
    info: &Info,
) -> Result<bool, RuntimeError> {
    if capacity.memory.is_none() {
        return Ok(false);
    }
    let sizing = Sizing::new(capacity, &worker.running.model, context.header_room);
    let room = sizing.room_for_requests(info.number("PoolUsed_bytes"), info.number("CurrSslConns"));
    let most_open = worker.client.most_open_requests(0).await?;
    worker
        .client
        .attempt(&[Command::set_request_share(Sizing::request_share(most_open + room))])
        .await?;
    Ok(most_open > room / 2)
}
