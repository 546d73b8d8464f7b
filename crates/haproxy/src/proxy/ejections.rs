//! Follows which pods HAProxy has ejected, and sees to it that a backend never runs out of servers.
//!
//! HAProxy ejects a pod and takes it back by itself, but would answer 503 without a try once all are
//! out. So when a backend is down to its last pod, its endpoints get standby servers.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::time::Instant;

use hawser_model::BackendId;
use tracing::{info, warn};

use crate::encoding::servers::{Role, Server};
use crate::plan::Running;
use crate::runtime::{Client, Command, RuntimeError};

/// More than the tries of any request, and few enough to add at once.
const MAX_STANDBYS: usize = 16;
/// The most pods of one backend that the log names at a time.
const MAX_LOGGED: usize = 16;
/// The most pods of one namespace that [`Ejections::sample`] names.
const MAX_SAMPLED: usize = 100;

/// The backends of one worker that have an ejected pod.
#[derive(Default)]
pub struct Ejections(BTreeMap<BackendId, Ejected>);

#[derive(Default)]
struct Ejected {
    pods: BTreeSet<SocketAddr>,
    standbys: BTreeSet<Server>,
}

impl Ejections {
    pub fn count(&self) -> usize {
        self.0.values().map(|ejected| ejected.pods.len()).sum()
    }

    pub fn pods_of(&self, id: &BackendId) -> Vec<SocketAddr> {
        self.0.get(id).into_iter().flat_map(|ejected| &ejected.pods).copied().collect()
    }

    /// The ejected pods of each Service port, as far as their namespace's share goes.
    pub fn sample(&self) -> BTreeSet<(BackendId, SocketAddr)> {
        let (mut sample, mut counts) = (BTreeSet::new(), BTreeMap::<_, usize>::new());
        for (id, ejected) in &self.0 {
            let count = counts.entry(&id.service.namespace).or_default();
            for pod in ejected.pods.iter().take(MAX_SAMPLED - *count) {
                *count += usize::from(sample.insert((id.plain(), *pod)));
            }
        }
        sample
    }

    pub fn concerns(&self, id: &BackendId) -> bool {
        self.0.contains_key(id)
    }

    /// Asks HAProxy about the backend, and adds or removes its standby servers.
    pub async fn review(
        &mut self,
        client: &mut Client,
        running: &mut Running,
        id: &BackendId,
    ) -> Result<(), RuntimeError> {
        let Some(backend) = running.model.backends.get(id).cloned() else { return Ok(()) };
        let stopped = client.stopped_servers(id).await?;
        let (out, left): (Vec<_>, Vec<_>) = Server::all(id, &backend, &running.model.settings)
            .filter(|server| server.role == Role::Watched)
            .partition(|server| stopped.contains(&server.name()));
        let before = self.0.remove(id).unwrap_or_default();
        let after = Ejected {
            pods: out.iter().map(|server| server.address).collect(),
            standbys: standbys(&left, &out),
        };
        let mut commands = Vec::new();
        for server in after.standbys.difference(&before.standbys) {
            commands.extend(running.commands_to_add(id, *server));
            running.note_standby(id, *server, true, Instant::now());
        }
        for server in before.standbys.difference(&after.standbys) {
            commands.push(Command::disable_server(id, server));
            running.note_standby(id, *server, false, Instant::now());
        }
        client.run(&commands).await?;

        for pod in after.pods.difference(&before.pods).take(MAX_LOGGED) {
            warn!(backend = %id, %pod, ejected = out.len(), left = left.len(), "a pod that is listed as ready accepts no connection, so it is left out until it does");
        }
        let back = before.pods.difference(&after.pods).filter(|pod| backend.has(pod));
        for pod in back.take(MAX_LOGGED) {
            info!(backend = %id, %pod, ejected = out.len(), "a pod that was left out is back");
        }
        if !after.pods.is_empty() {
            self.0.insert(id.clone(), after);
        }
        Ok(())
    }
}

/// They are added before the last pod fails, so that no request falls between its ejection and our answer.
fn standbys(left: &[Server], out: &[Server]) -> BTreeSet<Server> {
    let wanted = match left {
        [_, _, ..] => 0,
        // A remote pod is a backup server itself, and would share its requests with the failing ones.
        [last] if last.is_remote => 1,
        _ => MAX_STANDBYS,
    };
    left.iter().chain(out).take(wanted).map(|server| Server::standby(server.address)).collect()
}
