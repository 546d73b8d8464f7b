//! The things that one tenant can do to the others.

use std::collections::BTreeMap;
use std::future::pending;
use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use bytes::Bytes;
use futures::future::join_all;
use hawser_e2e::World;
use hawser_e2e::certificates::Pair;
use hawser_e2e::client::{Failure, Request};
use hawser_e2e::objects::{Ingress, service_with, slice_at, tls_secret};
use http_body_util::Empty;
use hyper::client::conn::http2;
use hyper_util::rt::{TokioExecutor, TokioIo};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::task::spawn_blocking;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::noisy_pod;
use crate::fleet::{certificate, pods};

/// Clients that stay connected arrive over this long. All at once, they would measure a burst of
/// handshakes and not what they hold afterwards.
const RAMP: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub enum Noise {
    Pattern,
    HangingAuth,
    Servers,
    LargeChange,
    UnreadStreams,
    SlowDownloads,
    IdleClients,
    Statuses,
}

pub struct Target {
    /// The noisy tenant's namespace.
    pub world: Arc<World>,
    pub class: String,
    pub ports: (u16, u16),
    pub metrics: Request,
    pub max_connections: usize,
}

/// How often the tenant got each outcome, which shows that the noise was really made.
#[derive(Default)]
struct Tally(Mutex<BTreeMap<String, usize>>);

pub struct Running {
    stop: CancellationToken,
    thread: thread::JoinHandle<()>,
    tally: Arc<Tally>,
    downloads: usize,
}

pub fn raise_descriptor_limit() {
    let maximum = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }).unwrap();
}

impl Noise {
    pub const ALL: [Self; 8] = [
        Self::Pattern,
        Self::HangingAuth,
        Self::Servers,
        Self::LargeChange,
        Self::UnreadStreams,
        Self::SlowDownloads,
        Self::IdleClients,
        Self::Statuses,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Pattern => "400 long paths at a costly pattern",
            Self::HangingAuth => "1,500 requests at six auth URLs that hang",
            Self::Servers => "100 ports with 1,000 endpoints",
            Self::LargeChange => "1,900 TLS hosts are deleted",
            Self::UnreadStreams => "60 HTTP/2 connections with 100 unread downloads",
            Self::SlowDownloads => "2,000 stalled downloads with a buffer of 128k",
            Self::IdleClients => "as many idle clients as maxconn",
            Self::Statuses => "800 statuses on 10 paths, and scrapes",
        }
    }

    pub fn flags(self) -> &'static [&'static str] {
        if matches!(self, Self::Statuses) { &["--ingress-nginx-metrics"] } else { &[] }
    }

    /// What exists when Hawser starts.
    pub fn objects_before(self, class: &str) -> Vec<Value> {
        let empty = Ingress::new("noisy", class);
        let site = empty.clone().prefix("noisy.test/", "app");
        let secure = site.clone().tls("noisy.test", "noisy");
        match self {
            Self::Pattern => {
                let costly = empty.specific("noisy.test/(?:(?=[^!]*+!)x|a)*+z", "app");
                vec![costly.annotated("use-regex", "true").into()]
            }
            Self::HangingAuth => {
                let guarded = |n| {
                    let url = format!("http://{}:{}/hang/{n}", pods(0)[0], noisy_pod::PORT);
                    let ingress = Ingress::new(&format!("noisy{n}"), class);
                    ingress.prefix(&format!("noisy.test/p{n}"), "app").annotated("auth-url", &url)
                };
                (0..6).map(|n| guarded(n).into()).collect()
            }
            Self::Servers => {
                let ports =
                    Vec::from_iter((1..=100).map(|n| json!({"name": format!("p{n}"), "port": n})));
                let addresses = (0..1000).map(|n| Ipv4Addr::from_bits(0x0a65_0001 + n).into());
                let mut slice = slice_at("wide", addresses);
                slice["ports"] = json!(ports);
                vec![service_with("wide", json!({"clusterIP": "None", "ports": ports})), slice]
            }
            Self::LargeChange => {
                let hosts = (0..1900).map(|n| format!("h{n}.noisy.test"));
                let large = hosts.fold(empty, |ingress, host| {
                    ingress.prefix(&format!("{host}/"), "app").tls(&host, "noisy")
                });
                vec![tls_secret("noisy", &Pair::new("noisy", &["*.noisy.test"])), large.into()]
            }
            Self::UnreadStreams => vec![certificate("noisy"), secure.into()],
            Self::SlowDownloads => {
                vec![certificate("noisy"), secure.annotated("proxy-buffer-size", "128k").into()]
            }
            Self::IdleClients => vec![site.into()],
            Self::Statuses => {
                let paths = (0..10).map(|n| format!("noisy.test/p{n}"));
                vec![paths.fold(empty, |ingress, place| ingress.prefix(&place, "app")).into()]
            }
        }
    }

    /// What is created while the neighbour is observed.
    pub fn objects_during(self, class: &str) -> Option<Value> {
        let path =
            |ingress: Ingress, n| ingress.prefix(&format!("noisy.test/p{n}"), &format!("wide:{n}"));
        matches!(self, Self::Servers)
            .then(|| (1..=100).fold(Ingress::new("noisy", class), path).into())
    }

    /// The tenant's clients and its pod get a thread of their own, so that their work is not
    /// counted into the neighbour's times.
    pub fn start(self, target: Target) -> Running {
        let stop = CancellationToken::new();
        let stopped = stop.clone();
        let shared = Arc::new(Tally::default());
        let tally = shared.clone();
        let thread = thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            runtime.unwrap().block_on(stopped.run_until_cancelled(async {
                noisy_pod::start();
                self.make(&target, &tally).await;
                pending::<()>().await
            }));
        });
        let downloads = match self {
            Self::UnreadStreams => 6000,
            Self::SlowDownloads => 2000,
            _ => 0,
        };
        Running { stop, thread, tally: shared, downloads }
    }

    async fn make(self, target: &Target, tally: &Tally) {
        let get =
            |url: &str| Request::new(([127, 0, 0, 1], target.ports.0).into(), target.ports.1, url);
        match self {
            Self::Pattern => {
                let request = get(&format!("http://noisy.test/{}", "a".repeat(8000)));
                join_all((0..400).map(|_| once(&request, tally))).await;
            }
            Self::HangingAuth => {
                let requests = (0..6).map(|n| get(&format!("http://noisy.test/p{n}")));
                let clients = async |request| {
                    let client = async || {
                        tally.add("sent");
                        once(&request, tally).await;
                        Ok(())
                    };
                    ramp(250, tally, client).await
                };
                join_all(requests.map(clients)).await;
            }
            Self::Servers => {
                target.world.apply_all(self.objects_during(&target.class)).await;
                tally.add("Ingress created");
            }
            Self::LargeChange => {
                assert!(target.world.delete(Ingress::new("noisy", &target.class)).await);
                tally.add("Ingress deleted");
            }
            Self::UnreadStreams => {
                let request = get("https://noisy.test/").http2();
                ramp(60, tally, async || unread_streams(&request, tally).await).await;
            }
            Self::SlowDownloads => {
                let request = get("https://noisy.test/");
                ramp(2000, tally, async || stall(&request, "/download", tally).await).await;
            }
            Self::IdleClients => {
                let request = get("http://noisy.test/");
                ramp(target.max_connections, tally, async || stall(&request, "/", tally).await)
                    .await;
            }
            Self::Statuses => {
                let each = async |path| {
                    let mut connection = get("http://noisy.test/").connect().await?;
                    for status in 200..1000 {
                        connection
                            .send(&get(&format!("http://noisy.test/p{path}?{status}")))
                            .await?;
                        tally.add("answer");
                    }
                    Ok(())
                };
                let scrapes = async {
                    while let Ok(scrape) = target.metrics.try_send().await {
                        tally.add(format!("scrape of {} MiB", scrape.body.len() >> 20));
                        sleep(Duration::from_secs(1)).await;
                    }
                    tally.add("failed scrape");
                };
                let paths = (0..10).map(async |path| tally.add_failure(each(path).await));
                tokio::join!(join_all(paths), scrapes);
            }
        }
    }
}

async fn ramp(clients: usize, tally: &Tally, client: impl AsyncFn() -> Result<(), Failure>) {
    let each = async |number: usize| {
        sleep(RAMP.mul_f64(number as f64 / clients as f64)).await;
        tally.add_failure(client().await);
    };
    join_all((0..clients).map(each)).await;
}

async fn once(request: &Request, tally: &Tally) {
    tally.add_failure(request.try_send().await.map(|reply| tally.add(reply.status)));
}

/// Reads only the status of an answer, and keeps the connection.
async fn stall(request: &Request, path: &str, tally: &Tally) -> Result<(), Failure> {
    let (mut stream, _) = request.open().await?;
    stream.write_all(format!("GET {path} HTTP/1.1\r\nhost: noisy.test\r\n\r\n").as_bytes()).await?;
    let mut start = [0; "HTTP/1.1 200".len()];
    stream.read_exact(&mut start).await?;
    tally.add(String::from_utf8_lossy(&start["HTTP/1.1 ".len()..]));
    pending().await
}

async fn unread_streams(request: &Request, tally: &Tally) -> Result<(), Failure> {
    let (stream, _) = request.open().await?;
    let mut builder = http2::Builder::new(TokioExecutor::new());
    // Small windows keep what is unread in the proxy, and out of this process.
    builder.initial_stream_window_size(1024);
    let (sender, driver) = builder.handshake(TokioIo::new(stream)).await?;
    tokio::spawn(driver);
    let download = async |_| {
        let request = http::Request::get("https://noisy.test/download").body(Empty::<Bytes>::new());
        let answer = sender.clone().send_request(request.unwrap()).await;
        tally.add(
            answer.as_ref().map_or("reset".into(), |answer| answer.status().as_u16().to_string()),
        );
        answer
    };
    let _unread = join_all((0..100).map(download)).await;
    pending().await
}

impl Tally {
    fn add(&self, outcome: impl ToString) {
        *self.0.lock().unwrap().entry(outcome.to_string()).or_default() += 1;
    }

    fn add_failure(&self, result: Result<(), Failure>) {
        if result.is_err() {
            self.add("broken connection");
        }
    }
}

impl Running {
    /// Waits until each download has started or failed, and then a second for buffers to fill.
    pub async fn built_up(&self) {
        while self.tally.0.lock().unwrap().values().sum::<usize>() < self.downloads {
            sleep(Duration::from_millis(100)).await;
        }
        sleep(Duration::from_secs(1)).await;
    }

    /// Closes the tenant's connections, and says what it got.
    pub async fn stop(self) -> String {
        self.stop.cancel();
        spawn_blocking(|| self.thread.join().unwrap()).await.unwrap();
        let outcomes = std::mem::take(&mut *self.tally.0.lock().unwrap()).into_iter();
        Vec::from_iter(outcomes.map(|(outcome, count)| format!("{count} × {outcome}"))).join(", ")
    }
}
