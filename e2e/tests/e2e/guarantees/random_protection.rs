//! Under random changes, reloads and relists, a request is never served with less protection than
//! some recent state of the cluster gave it, however old its connection is.
//!
//! A state counts from when it is sent to the API server, until one second after a new connection
//! has met the next. That leaves the other second for the change, without timing a busy machine.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use hawser_e2e::api_proxy::{ApiProxy, Fault};
use hawser_e2e::client::Request;
use hawser_e2e::objects::{Ingress, secret};
use hawser_e2e::{Hawser, World};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::{random, reload};

const STEPS: usize = 30;
/// A long pause lets a connection sit out a reload and the changes after it.
const LONGEST_PAUSES_MS: [u64; 4] = [20, 2000, 4000, 6000];
const GRACE: Duration = Duration::from_secs(1);
const HOSTS: [&str; 2] = ["a.test", "b.w.test"];

/// What protects `/admin` on a host. Each gives a stranger another answer, which shows what is served.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Guard {
    None,
    SourceRange,
    Password,
    /// The annotation is broken, so the route is closed.
    Closed,
}

impl Guard {
    const ALL: [Self; 4] = [Self::None, Self::SourceRange, Self::Password, Self::Closed];

    fn outcome(self) -> &'static str {
        match self {
            Self::None => "admin",
            Self::SourceRange => "403",
            Self::Password => "401",
            Self::Closed => "503",
        }
    }

    fn ingress(self, world: &World, host: &str, as_pattern: bool) -> Ingress {
        let ingress = world.ingress(&format!("z-{host}"));
        let ingress = match as_pattern {
            true => ingress
                .specific(&format!("{host}/ad(m|n)+in"), "admin")
                .annotated("use-regex", "true"),
            false => ingress.prefix(&format!("{host}/admin"), "admin"),
        };
        ingress.annotated_with(match self {
            Self::None => &[],
            Self::SourceRange => &[("whitelist-source-range", "192.0.2.0/24")],
            Self::Password => &[("auth-type", "basic"), ("auth-secret", "users")],
            Self::Closed => &[("whitelist-source-range", "nonsense")],
        })
    }
}

/// The guards that one host has had, and when each was first seen in force.
struct History {
    guards: Vec<Guard>,
    served_since: Vec<Instant>,
}

impl History {
    /// The position of the oldest guard that may still be in force.
    fn oldest_possible(&self) -> usize {
        self.served_since.iter().rposition(|since| since.elapsed() > GRACE).unwrap_or(0)
    }
}

/// Asks again and again. It keeps each connection for a random time, and checks every answer.
async fn client(
    request: Request,
    history: Arc<Mutex<History>>,
    longest_pause_ms: u64,
    mut random: fastrand::Rng,
    stop: CancellationToken,
) -> usize {
    let (mut connection, mut answers) = (request.connect().await.unwrap(), 0);
    while !stop.is_cancelled() {
        let oldest = history.lock().unwrap().oldest_possible();
        let reply = connection.send(&request).await;
        if let Ok(reply) = &reply {
            let possible = history.lock().unwrap().guards[oldest..].to_vec();
            let is_allowed = match reply.outcome().as_str() {
                "admin" => possible.contains(&Guard::None),
                "site" => false,
                _ => true,
            };
            assert!(is_allowed, "{} under {possible:?}: {request:?}", reply.outcome());
            answers += 1;
        }
        let is_closed = reply.map_or(true, |reply| reply.header("connection") == Some("close"));
        if is_closed || random.u8(..) == 0 {
            connection = request.connect().await.unwrap();
        }
        let pause = tokio::time::sleep(Duration::from_millis(random.u64(..longest_pause_ms)));
        stop.run_until_cancelled(pause).await;
    }
    answers
}

fn requests(hawser: &Hawser, host: &str) -> [Request; 4] {
    let [plain, secure] = ["http", "https"].map(|it| hawser.get(&format!("{it}://{host}/admin")));
    [plain.clone(), plain.post(10), secure.clone(), secure.http2()]
}

both_ways!(a_request_never_has_less_protection_than_a_recent_state_gave_it);

async fn a_request_never_has_less_protection_than_a_recent_state_gave_it(mode: &str) {
    let (world, mut random) = (World::new().await, random());
    let (_pods, api) = (world.apps(["site", "admin"]).await, ApiProxy::start(&world).await);
    world.apply(secret("users", &[("auth", b"ada:{PLAIN}test-only")])).await;
    let open = world.ingress("a-site").prefix("a.test/", "site").prefix("*.w.test/", "site");
    world.apply(open.prefix("/", "site")).await;
    for host in HOSTS {
        world.apply(Guard::SourceRange.ingress(&world, host, false)).await;
    }
    let hawser = world.hawser_with(&[], &[&api.flag(), mode]).await;
    let start = || History { guards: vec![Guard::SourceRange], served_since: vec![Instant::now()] };
    let histories = HOSTS.map(|_| Arc::new(Mutex::new(start())));
    let (mut clients, stop) = (JoinSet::new(), CancellationToken::new());
    for (host, history) in HOSTS.iter().zip(&histories) {
        for request in requests(&hawser, host) {
            for pause in LONGEST_PAUSES_MS {
                let (request, history) = (request.clone(), history.clone());
                clients.spawn(client(request, history, pause, random.fork(), stop.clone()));
            }
        }
    }

    for _ in 0..STEPS {
        let at = random.usize(..HOSTS.len());
        let (host, history) = (HOSTS[at], &histories[at]);
        let current = *history.lock().unwrap().guards.last().unwrap();
        let others = Vec::from_iter(Guard::ALL.into_iter().filter(|guard| *guard != current));
        // Only a stale open route can show a fault, so it comes often.
        let opens = current != Guard::None && random.bool();
        let guard = if opens { Guard::None } else { random.choice(others).unwrap() };
        let relists = random.u8(..8) == 0;
        if relists {
            api.inject(&["ingresses", "watch=true"], Fault::Expire);
            api.close_connections();
        }
        history.lock().unwrap().guards.push(guard);
        world.apply(guard.ingress(&world, host, random.bool())).await;
        if random.u8(..3) == 0 {
            reload(&world, &hawser).await;
        }
        hawser.get(&format!("http://{host}/admin")).until(guard.outcome()).await;
        api.heal();
        history.lock().unwrap().served_since.push(Instant::now());
        // This paces the changes, so that some states last longer than the grace.
        tokio::time::sleep(Duration::from_millis(random.u64(..1500))).await;
    }
    stop.cancel();
    assert!(clients.join_all().await.iter().all(|answers| *answers > 0));
}
