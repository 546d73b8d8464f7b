//! One line that says what to send and what must come of it: `METHOD URL | ... -> OUTCOME | ...`.
//!
//! | Before the arrow | |
//! |---|---|
//! | `Name: value`, `pad Name N` | A header; one of N bytes |
//! | `from IP`, `as USER:PASSWORD`, `cert good` or `other`, `sni NAME` | Who asks |
//! | `proxied IP` | A PROXY header, which names this client |
//! | `body N`, `streamed N`, `http2`, `http3`, `tls12` | How |
//! | `times N`, `beside N` | So many in a row, or while so many are open, from an address of their own |
//! | `with cookie` | With the cookie that a first such request gets |
//!
//! | After it | |
//! |---|---|
//! | `web`, `404`, `error`, `11 web + 2 503`, `1 pod`, `2-3 pods` | The pod or status; counts; how many pods answer |
//! | `< Name: value`, `> Name: value` | What the client or the pod got. `*` is any text, and no value means absent |
//! | `path X`, `pod NAME`, `text BODY`, `certificate CN`, `slower than S`, `faster than S` | More of the same |
//! | `at POD: CHECK` | What another pod got: `> ...`, `path X`, `method M`, `version HTTP/2.0`, `body N` or `times N` |

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use tokio::time::error::Elapsed;
use tokio::time::timeout;

use crate::Hawser;
use crate::certificates::Pair;
use crate::client::{Reply, Request};
use crate::pod::{AUTHORITY, Echo, traced};

/// Far below the proxy's usual timeouts, so that a line tells a short one from those.
const DEADLINE: Duration = Duration::from_secs(12);
/// Long enough for a request to meet the proxy's usual limits, such as three tries of 5 s each.
const REFUTATION_DEADLINE: Duration = Duration::from_secs(45);

/// Why a line did not hold.
enum Mismatch {
    Different(String),
    NoAnswerInTime,
}

impl From<String> for Mismatch {
    fn from(found: String) -> Self {
        Self::Different(found)
    }
}

fn fresh_number() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

pub fn basic(credentials: &str) -> String {
    format!("Basic {}", STANDARD.encode(credentials))
}

/// `Err` says what was different.
pub async fn expect(hawser: &Hawser, line: &str) -> Result<(), String> {
    run(hawser, line, DEADLINE).await.map_err(|mismatch| match mismatch {
        Mismatch::Different(found) => format!("{line}\n    but: {found:.600}"),
        Mismatch::NoAnswerInTime => format!("{line}\n    but: no answer in time"),
    })
}

/// Whether the proxy does something other than the line says. A time-out shows neither that it does
/// nor that it does not, since a stalled proxy would refute every line, and so it is an `Err`.
pub async fn is_refuted(hawser: &Hawser, line: &str) -> Result<bool, String> {
    match run(hawser, line, REFUTATION_DEADLINE).await {
        Ok(()) => Ok(false),
        Err(Mismatch::Different(_)) => Ok(true),
        Err(Mismatch::NoAnswerInTime) => Err(format!("{line}\n    got no answer in time")),
    }
}

/// Waits until the first line holds, and then expects all.
pub async fn expect_all(hawser: &Hawser, lines: &[&str]) {
    crate::eventually("the change is served", async || expect(hawser, lines[0]).await).await;
    for line in lines {
        assert_eq!(expect(hawser, line).await, Ok(()));
    }
}

/// The inner `Err` is a connection that failed, which a line may expect as `error`.
async fn send(request: &Request, deadline: Duration) -> Result<Result<Reply, String>, Mismatch> {
    match timeout(deadline, request.try_send()).await {
        Err(_) => Err(Mismatch::NoAnswerInTime),
        // The client has a deadline of its own, which `HAWSER_TEST_PATIENCE` can make the shorter.
        Ok(Err(error)) if error.is::<Elapsed>() => Err(Mismatch::NoAnswerInTime),
        Ok(outcome) => Ok(outcome.map_err(|error| error.to_string())),
    }
}

async fn run(hawser: &Hawser, line: &str, deadline: Duration) -> Result<(), Mismatch> {
    let (question, answer) = line.split_once(" -> ").unwrap();
    let (mut orders, mut checks) = (question.split(" | "), answer.split(" | "));
    let (method, url) = orders.next().unwrap().split_once(' ').unwrap();
    if method == "GRPC" {
        let messages = answer.split(' ').next().unwrap().parse().unwrap();
        let conversation =
            crate::grpc::converse(hawser.get(url), url.split('/').nth(2).unwrap(), messages);
        let outcome =
            timeout(deadline, conversation).await.map_err(|_| Mismatch::NoAnswerInTime)?;
        return Ok(outcome?);
    }
    let (mut request, mut times, mut beside) = (hawser.get(url).from("192.0.2.10"), 1, 0);
    for order in orders {
        let own_address = || std::net::Ipv4Addr::from(0x0ac8_0000 + fresh_number()).to_string();
        request = match order.split_once(' ').unwrap_or((order, "")) {
            ("times", count) => (times = count.parse().unwrap(), request.from(&own_address())).1,
            ("beside", count) => (beside = count.parse().unwrap(), request.from(&own_address())).1,
            ("with", "cookie") => {
                let first = send(&request.clone().method(method), deadline).await??;
                request.header(
                    "cookie",
                    &format!(
                        "a=1; {}",
                        first.header("set-cookie").unwrap_or("none").split(';').next().unwrap()
                    ),
                )
            }
            (word, rest) => apply(request, word, rest),
        };
    }
    let request = request.method(method);
    let _open = hold_open(&request, beside).await;
    let (trace, started) = (fresh_number().to_string(), Instant::now());
    let (mut counts, mut last) = (BTreeMap::<_, usize>::new(), None);
    for _ in 0..times {
        let request = request.clone().header("x-trace", &trace);
        last = send(&request, deadline).await?.ok();
        *counts.entry(last.as_ref().map_or("error".to_owned(), Reply::outcome)).or_default() += 1;
    }
    outcome(checks.next().unwrap(), &counts, times).then_some(()).ok_or(format!("{counts:?}"))?;
    for check in checks {
        verify(check, last.as_ref().unwrap(), &trace, started.elapsed()).await?;
    }
    Ok(())
}

fn apply(request: Request, word: &str, rest: &str) -> Request {
    static GOOD: LazyLock<Pair> = LazyLock::new(|| AUTHORITY.issue("client", &[]));
    static OTHER: LazyLock<Pair> = LazyLock::new(|| Pair::new("stranger", &[]));
    match word {
        "from" => request.from(rest),
        "as" => request.header("authorization", &basic(rest)),
        "cert" => request.identity(if rest == "good" { &GOOD } else { &OTHER }),
        "sni" => request.sni(rest),
        "proxied" => {
            request.preface(format!("PROXY TCP4 {rest} 192.0.2.80 5555 80\r\n").as_bytes())
        }
        "body" => request.post(rest.parse().unwrap()),
        "streamed" => request.post(rest.parse().unwrap()).streamed(),
        "http2" => request.http2(),
        "http3" => request.http3(),
        "tls12" => request.tls12(),
        "pad" => rest
            .split_once(' ')
            .map(|(name, bytes)| request.header(name, &"x".repeat(bytes.parse().unwrap())))
            .unwrap(),
        name => request
            .header(name.strip_suffix(':').unwrap_or_else(|| panic!("unknown order {name}")), rest),
    }
}

/// Returns once the pods have them all. They stay open until the result is dropped.
async fn hold_open(request: &Request, count: usize) -> tokio::task::JoinSet<String> {
    let (mut open, trace) = (tokio::task::JoinSet::new(), fresh_number().to_string());
    for _ in 0..count {
        let request = request.clone().header("x-trace", &trace).header("x-delay", "30000");
        open.spawn(async move { request.outcome().await });
    }
    crate::wait::until_equal("the number of open requests", count, async || traced(&trace).len())
        .await;
    open
}

fn outcome(wanted: &str, counts: &BTreeMap<String, usize>, times: usize) -> bool {
    let within = |range: &str, count: usize| {
        let (least, most) = range.split_once('-').unwrap_or((range, range));
        (least.parse().unwrap()..=most.parse().unwrap()).contains(&count)
    };
    match wanted.split_once(' ') {
        None => counts.get(wanted) == Some(&times),
        Some((range, "pod" | "pods")) => {
            counts.keys().all(|it| it.parse::<u16>().is_err() && it != "error")
                && within(range, counts.len())
        }
        Some(_) => {
            let parts =
                Vec::from_iter(wanted.split(" + ").map(|part| part.split_once(' ').unwrap()));
            parts.len() == counts.len()
                && parts.iter().all(|(range, name)| {
                    within(range, counts.get(*name).copied().unwrap_or_default())
                })
        }
    }
}

async fn verify(check: &str, reply: &Reply, trace: &str, took: Duration) -> Result<(), String> {
    let echo = || {
        serde_json::from_slice::<Echo>(&reply.body)
            .map_err(|_| format!("no pod answered: {reply:?}"))
    };
    match check.split_once(' ').unwrap() {
        ("<", header) => {
            let (name, wanted) = split_header(header);
            let values = Vec::from_iter(
                reply.headers.get_all(name).iter().map(|value| value.to_str().unwrap()),
            );
            compare(wanted, &values.join(" + "))
        }
        ("text", wanted) => compare(wanted, &reply.text()),
        ("certificate", name) => compare(name, &reply.chain[0]),
        ("slower", rest) => (took.as_secs() >= rest.trim_start_matches("than ").parse().unwrap())
            .then_some(())
            .ok_or(format!("{took:?}")),
        ("faster", rest) => (took.as_secs() < rest.trim_start_matches("than ").parse().unwrap())
            .then_some(())
            .ok_or(format!("{took:?}")),
        ("at", rest) => {
            let (pod, check) = rest.split_once(": ").unwrap();
            let seen =
                || Vec::from_iter(traced(trace).into_iter().filter(|echo| fits(pod, &echo.pod)));
            if let Some(count) = check.strip_prefix("times ") {
                return compare(count, &seen().len().to_string());
            }
            // A mirror's copy may come after the answer.
            let started = Instant::now();
            while seen().is_empty() && started.elapsed() < DEADLINE / 3 {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
            received(check, seen().first().ok_or(format!("{pod} got nothing"))?)
        }
        _ => received(check, &echo()?),
    }
}

fn received(check: &str, echo: &Echo) -> Result<(), String> {
    match check.split_once(' ').unwrap() {
        (">", header) => compare(
            split_header(header).1,
            &echo.header(&split_header(header).0.to_lowercase()).unwrap_or_default(),
        ),
        ("path", wanted) => compare(wanted, &echo.target),
        ("pod", wanted) => compare(wanted, &echo.pod),
        ("method", wanted) => compare(wanted, &echo.method),
        ("version", wanted) => compare(wanted, &format!("{:?}", echo.version)),
        ("body", wanted) => compare(wanted, &echo.body_bytes.to_string()),
        _ => panic!("unknown check {check}"),
    }
}

fn split_header(text: &str) -> (&str, &str) {
    text.split_once(": ").unwrap_or_else(|| (text.strip_suffix(':').unwrap(), ""))
}

fn compare(wanted: &str, found: &str) -> Result<(), String> {
    (fits(wanted, found) && wanted.is_empty() == found.is_empty())
        .then_some(())
        .ok_or(format!("{found:?} where {wanted:?} was wanted"))
}

fn fits(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    text.strip_prefix(start).is_some_and(|text| {
        (0..=text.len()).any(|at| text.get(at..).is_some_and(|tail| fits(rest, tail)))
    })
}
