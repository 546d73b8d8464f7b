//! Requests a second. The subjects take turns, so that the machine's moods reach them all alike.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use hawser_e2e::expectation::basic;

use crate::QUIET;
use crate::fleet::Fleet;
use crate::subject::Subject;

/// Many short ones, since a shared machine changes its speed within seconds.
const ROUNDS: usize = 41;
const REQUESTS: u32 = 5000;

/// Each contender's requests a second, and CPU for each.
type Round = [(f64, Duration)];

pub struct Contender<'a> {
    pub name: &'a str,
    pub subject: &'a Subject,
    pub url: &'a str,
    pub http2: bool,
    pub password: Option<&'a str>,
    /// A file to send with a POST.
    pub body: Option<&'a Path>,
}

impl<'a> Contender<'a> {
    pub fn new(name: &'a str, subject: &'a Subject, url: &'a str) -> Self {
        Self { name, subject, url, http2: false, password: None, body: None }
    }

    /// Requests a second, and the subject's CPU for each.
    fn run(&self) -> (f64, Duration) {
        let (http, https) = self.subject.ports;
        let port = if self.url.starts_with("https") { https } else { http };
        let mut command = Command::new("h2load");
        command
            .args([
                &format!("--requests={REQUESTS}"),
                "--clients=32",
                &format!("--connect-to=127.0.0.1:{port}"),
            ])
            .args((!self.http2).then_some("--h1"));
        command.args(self.password.map(|it| format!("--header=authorization: {}", basic(it))));
        command.args(self.body.map(|file| format!("--data={}", file.display())));
        let before = self.subject.cpu();
        let report = String::from_utf8(command.arg(self.url).output().unwrap().stdout).unwrap();
        let cpu = self.subject.cpu().saturating_sub(before);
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
        assert_eq!(figure(" 2xx"), f64::from(REQUESTS), "{}: {report}", self.name);
        (figure(" req/s"), cpu / REQUESTS)
    }
}

/// Each is compared with the first, round by round.
pub async fn race(contenders: &[Contender<'_>], rounds: usize) {
    for contender in contenders {
        let request = contender.subject.get(contender.url);
        request
            .header("authorization", &basic(contender.password.unwrap_or_default()))
            .until("200")
            .await;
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
        Subject::bare(fleet),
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
