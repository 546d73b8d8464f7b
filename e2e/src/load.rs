//! Steady requests in the background.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::client::Request;
use crate::eventually;

const LONGEST_RUN: Duration = Duration::from_secs(900);
const PACE: Duration = Duration::from_millis(5);

pub struct Load {
    outcomes: Arc<Mutex<BTreeMap<String, usize>>>,
    stop: CancellationToken,
    clients: JoinSet<()>,
}

impl Load {
    /// For each request, one client keeps its connection and another opens a new one each time.
    pub async fn start(requests: impl IntoIterator<Item = Request>) -> Self {
        let mut load = Self {
            outcomes: Arc::default(),
            stop: CancellationToken::new(),
            clients: JoinSet::new(),
        };
        for (request, keep_alive) in
            requests.into_iter().flat_map(|request| [(request.clone(), true), (request, false)])
        {
            let (outcomes, stop, end) =
                (load.outcomes.clone(), load.stop.clone(), Instant::now() + LONGEST_RUN);
            load.clients.spawn(async move {
                let mut kept = None;
                while !stop.is_cancelled() && Instant::now() < end {
                    let exchange = async {
                        let mut connection = match kept.take() {
                            Some(connection) => connection,
                            None => request.connect().await?,
                        };
                        let reply = connection.send(&request).await?;
                        kept = (keep_alive && reply.header("connection") != Some("close"))
                            .then_some(connection);
                        Ok::<_, crate::client::Failure>(reply.outcome())
                    };
                    let outcome = exchange.await.unwrap_or_else(|error| format!("{error:?}"));
                    *outcomes.lock().unwrap().entry(outcome).or_default() += 1;
                    sleep(PACE).await;
                }
            });
        }
        load.run_for(10).await;
        load
    }

    /// Waits until this many more requests have ended.
    pub async fn run_for(&self, requests: usize) {
        let total = || self.outcomes.lock().unwrap().values().sum::<usize>();
        let goal = total() + requests;
        eventually("the load goes on", async || {
            (total() >= goal).then_some(()).ok_or(total().to_string())
        })
        .await
    }

    /// How often each [`Request::outcome`] occurred.
    pub async fn finish(self) -> BTreeMap<String, usize> {
        self.run_for(10).await;
        self.stop.cancel();
        self.clients.join_all().await;
        std::mem::take(&mut self.outcomes.lock().unwrap())
    }

    pub async fn finish_with_only(self, allowed: &[&str]) {
        let outcomes = self.finish().await;
        assert!(
            outcomes.keys().all(|outcome| allowed.contains(&outcome.as_str())),
            "{outcomes:#?}"
        );
    }
}
