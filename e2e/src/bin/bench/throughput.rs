//! Requests a second. The subjects take turns, so that the machine's moods reach them all alike.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use crate::fleet::{Fleet, pods};
use crate::subject::Subject;
use crate::{QUIET, kinds};

/// Many short ones, since a shared machine changes its speed within seconds.
const ROUNDS: usize = 41;
const REQUESTS: u32 = 5000;
const CLIENTS: u32 = 32;

/// Each contender's requests a second, and CPU for each.
type Round = [(f64, Duration)];

pub struct Contender<'a> {
    pub name: &'a str,
    pub subject: &'a Subject,
    pub url: &'a str,
    pub header: Option<(&'a str, &'a str)>,
    pub http2: bool,
    /// A file to send with a POST.
    pub body: Option<PathBuf>,
    /// How many requests make a round.
    pub requests: u32,
}

impl<'a> Contender<'a> {
    pub fn new(name: &'a str, subject: &'a Subject, url: &'a str) -> Self {
        Self { name, subject, url, header: None, http2: false, body: None, requests: REQUESTS }
    }

    pub fn with_header(self, name: &'a str, value: &'a str) -> Self {
        Self { header: Some((name, value)), ..self }
    }

    pub async fn wait_until_served(&self) {
        let (name, value) = self.header.unwrap_or(("accept", "*/*"));
        self.subject.get(self.url).header(name, value).until("200").await;
    }

    /// Returns the requests a second. All must succeed.
    pub fn send(&self, requests: u32, clients: u32) -> f64 {
        let (http, https) = self.subject.ports;
        let port = if self.url.starts_with("https") { https } else { http };
        let mut command = Command::new("h2load");
        command
            .args([
                &format!("--requests={requests}"),
                &format!("--clients={clients}"),
                &format!("--connect-to=127.0.0.1:{port}"),
            ])
            .args((!self.http2).then_some("--h1"));
        command.args(self.header.map(|(name, value)| format!("--header={name}: {value}")));
        command.args(self.body.as_ref().map(|file| format!("--data={}", file.display())));
        let report = String::from_utf8(command.arg(self.url).output().unwrap().stdout).unwrap();
        let figure = |unit: &str| {
            report
                .split(unit)
                .next()
                .unwrap()
                .rsplit(' ')
                .next()
                .unwrap()
                .parse::<f64>()
                .unwrap_or_else(|_| panic!("{report}"))
        };
        assert_eq!(figure(" 2xx"), f64::from(requests), "{}: {report}", self.name);
        figure(" req/s")
    }

    /// Requests a second, and the subject's CPU for each.
    fn run(&self) -> (f64, Duration) {
        let before = self.subject.cpu();
        let rate = self.send(self.requests, CLIENTS);
        (rate, self.subject.cpu().saturating_sub(before) / self.requests)
    }
}

/// Each is compared with the first, round by round.
pub async fn race(contenders: &[Contender<'_>], rounds: usize) {
    for contender in contenders {
        contender.wait_until_served().await;
    }
    let rounds =
        Vec::from_iter((0..rounds).map(|_| Vec::from_iter(contenders.iter().map(Contender::run))));
    let median = |of: &dyn Fn(&Round) -> f64| {
        let mut all = Vec::from_iter(rounds.iter().map(|round| of(round)));
        all.sort_by(f64::total_cmp);
        all[all.len() / 2]
    };
    for (at, contender) in contenders.iter().enumerate() {
        let (rate, share, cpu) = (
            median(&|it| it[at].0),
            median(&|it| it[at].0 / it[0].0),
            median(&|it| it[at].1.as_secs_f64() * 1e6),
        );
        println!(
            "{}: {rate:.0} a second, {share:.2} of the first, {cpu:.0} µs of CPU each",
            contender.name
        );
    }
}

pub async fn compare(fleet: &Fleet) {
    let (bare, quiet, shipped) = (
        Subject::bare(fleet, pods(0)),
        Subject::hawser(fleet, &QUIET).await,
        Subject::hawser(fleet, &[]).await,
    );
    let only_few = format!("--watch-namespace={}", fleet.world.name);
    let small = Subject::hawser(fleet, &[QUIET[0], QUIET[1], &only_few]).await;
    let (logging, counting) =
        (Subject::hawser(fleet, &QUIET[1..]).await, Subject::hawser(fleet, &QUIET[..1]).await);
    let only_few = format!("--providers.kubernetesingress.namespaces={}", fleet.world.name);
    let (traefik, small_traefik) =
        (Subject::traefik(fleet, &[]).await, Subject::traefik(fleet, &[&only_few]).await);
    let all = [
        ("bare HAProxy", &bare),
        ("Hawser, log and metrics off", &quiet),
        ("the same at 10 routes", &small),
        ("with only the log", &logging),
        ("with only metrics", &counting),
        ("as shipped", &shipped),
        ("Traefik, log and metrics off", &traefik),
        ("the same at 10 routes", &small_traefik),
    ];
    race(&all.map(|(name, subject)| Contender::new(name, subject, "http://r3.test/")), ROUNDS)
        .await;
    let dropped = shipped.metric("hawser_dropped_records_total").await.unwrap();
    println!("records dropped as shipped: {dropped}");
}

/// Each kind of route beside a plain one.
pub async fn of_routes(fleet: &Fleet) {
    let hawser = Subject::hawser(fleet, &QUIET).await;
    race(&kinds::ingresses(fleet, &hawser).await, 21).await;
    drop(hawser);

    let bare = Subject::bare(fleet, pods(0));
    let hawser = kinds::gateway(fleet, &QUIET).await;
    let mut contenders = kinds::http_routes(&hawser);
    race(&contenders, 21).await;
    contenders.truncate(1);
    contenders.insert(0, Contender::new("bare HAProxy", &bare, "http://r3.test/"));
    race(&contenders, ROUNDS).await;
}
