//! Requests a second. The subjects take turns, so that the machine's moods reach them all alike.

use std::process::Command;
use std::time::Duration;

use hawser_e2e::expectation::basic;

use crate::QUIET;
use crate::fleet::Fleet;
use crate::subject::Subject;

const ROUNDS: usize = 7;

/// Each contender's requests a second, and CPU for each.
type Round = [(f64, Duration)];

pub struct Contender<'a> {
    pub name: &'a str,
    pub subject: &'a Subject,
    pub url: &'a str,
    pub http2: bool,
}

impl<'a> Contender<'a> {
    pub fn new(name: &'a str, subject: &'a Subject, url: &'a str) -> Self {
        Self { name, subject, url, http2: false }
    }

    /// Requests a second, and the subject's CPU for each.
    fn run(&self) -> (f64, Duration) {
        let (scheme, rest) = self.url.split_once("://").unwrap();
        let port = if scheme == "https" { self.subject.ports.1 } else { self.subject.ports.0 };
        let mut command = Command::new("h2load");
        command
            .args(["--duration=2", "--clients=32", &format!("--connect-to=127.0.0.1:{port}")])
            .args((!self.http2).then_some("--h1"));
        command.args(
            rest.starts_with("password")
                .then(|| format!("--header=authorization: {}", basic("admin:test-only"))),
        );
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
        assert!(
            figure(" 2xx") > 0.0 && figure(" failed") == 0.0 && figure(" 3xx") == 0.0,
            "{}: {report}",
            self.name
        );
        (figure(" req/s"), cpu.div_f64(figure(" succeeded")))
    }
}

/// Each is compared with the first, round by round.
pub async fn race(contenders: &[Contender<'_>], rounds: usize) {
    for contender in contenders {
        contender
            .subject
            .get(contender.url)
            .header("authorization", &basic("admin:test-only"))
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
    let few = fleet.world.neighbour().await;
    for name in (0..10).map(|n| format!("r{n}")) {
        let slice = hawser_e2e::objects::slice_at(&name, crate::fleet::pods(0));
        few.apply_all([
            crate::fleet::service(&name),
            slice,
            few.ingress(&name).prefix(&format!("{name}.test/"), &name).into(),
        ])
        .await;
    }
    let only_few =
        [format!("--ingress-class={}", few.name), format!("--watch-namespace={}", few.name)];
    let (bare, quiet, shipped) = (
        Subject::bare(fleet),
        Subject::hawser(fleet, &QUIET).await,
        Subject::hawser(fleet, &[]).await,
    );
    let small = Subject::hawser(fleet, &[QUIET[0], QUIET[1], &only_few[0], &only_few[1]]).await;
    let (logging, counting) =
        (Subject::hawser(fleet, &QUIET[1..]).await, Subject::hawser(fleet, &QUIET[..1]).await);
    let traefik = Subject::traefik(fleet).await;
    let all = [
        ("bare HAProxy", &bare),
        ("Hawser, log and metrics off", &quiet),
        ("the same at 10 routes", &small),
        ("with only the log", &logging),
        ("with only metrics", &counting),
        ("as shipped", &shipped),
        ("Traefik, log and metrics off", &traefik),
    ];
    race(&all.map(|(name, subject)| Contender::new(name, subject, "http://r3.test/")), ROUNDS)
        .await;
}
