//! `explain`, and so `model::evaluate`, says what HAProxy does with the requests of every case.

use std::collections::BTreeSet;

use hawser_e2e::client::Reply;
use hawser_e2e::expectation::basic;
use hawser_e2e::pod::Echo;
use hawser_e2e::{Hawser, World, eventually};
use serde_json::{Value, json};

use super::{cases, fixtures};

const POLICIES: [&str; 18] = [
    "CORS",
    "affinity",
    "basic auth",
    "body size",
    "canary",
    "client certificate",
    "default backend",
    "error pages",
    "external auth",
    "hashing",
    "limits",
    "mirror",
    "replacements",
    "request headers",
    "response headers",
    "source ranges",
    "throttle",
    "timeouts",
];

/// One request, as both HAProxy and `explain` can be asked about it.
#[derive(Debug)]
struct Question {
    method: String,
    url: String,
    client: String,
    headers: Vec<(String, String)>,
    body: Option<usize>,
}

impl Question {
    /// Keeps what a line says about the request itself. It leaves out how often the request is sent,
    /// and the orders that make a pod slow or fail.
    fn of(line: &str) -> Option<Self> {
        let mut orders = line.split(" -> ").next()?.split(" | ");
        let (method, url) =
            orders.next()?.split_once(' ').filter(|(method, _)| *method != "GRPC")?;
        let (method, url, client) = (method.into(), url.into(), "192.0.2.10".into());
        let mut question = Self { method, url, client, headers: Vec::new(), body: None };
        for (word, rest) in orders.filter_map(|order| order.split_once(' ')) {
            let steers_pod =
                ["x-delay:", "x-pad:", "x-status:", "x-failures:", "x-hang-up:"].contains(&word);
            match (word, word.strip_suffix(':')) {
                ("from", _) => question.client = rest.into(),
                ("as", _) => question.headers.push(("authorization".into(), basic(rest))),
                ("body", _) => question.body = rest.parse().ok(),
                (_, Some(name)) if !steers_pod => question.headers.push((name.into(), rest.into())),
                _ => {}
            }
        }
        Some(question)
    }

    async fn send(&self, hawser: &Hawser) -> Option<Reply> {
        let mut request = hawser.get(&self.url).from(&self.client);
        if let Some(bytes) = self.body {
            request = request.post(bytes);
        }
        let request =
            self.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        request.method(&self.method).try_send().await.ok()
    }

    async fn explain(&self, hawser: &Hawser) -> Value {
        let headers = self.headers.iter().map(|(name, value)| format!("{name}: {value}"));
        let length = self.body.map(|bytes| format!("content-length: {bytes}"));
        let headers = Vec::from_iter(headers.chain(length));
        let question = json!({"url": self.url, "method": self.method, "headers": headers, "client": self.client});
        let asking = hawser.probe("/explain").header("x-hawser-question", &question.to_string());
        let ask = async || {
            serde_json::from_slice(&asking.send().await.body).map_err(|error| error.to_string())
        };
        eventually("explain answers", ask).await
    }
}

fn policies(explanation: &Value) -> BTreeSet<String> {
    let all = explanation["policies"].as_array().unwrap().iter();
    all.map(|policy| policy["name"].as_str().unwrap().to_owned()).collect()
}

/// `None` where the answer depends on what `explain` cannot know, and says that it assumes: a
/// password, an auth service, a client's certificate, a pod's health, or a draw.
fn agrees(explanation: &Value, reply: &Reply) -> Option<bool> {
    let has = |policy: &str| policies(explanation).contains(policy);
    let status = explanation["status"].as_u64();
    let Ok(echo) = serde_json::from_slice::<Echo>(&reply.body) else {
        let asks_someone = has("basic auth") || has("external auth") || has("client certificate");
        if status.is_none() && (asks_someone || [502, 504].contains(&reply.status)) {
            return None;
        }
        let location = explanation["location"].as_str();
        return Some(status == Some(reply.status.into()) && location == reply.header("location"));
    };
    if let Some(code) = echo.header("x-code") {
        return Some(status? == code.parse::<u64>().unwrap() && has("error pages"));
    }
    if explanation["why"].as_str()?.contains("passed through") {
        return Some(echo.header("x-forwarded-for").is_none());
    }
    let service =
        explanation["backend"].as_str().and_then(|backend| backend.split(['/', ':']).nth(1));
    let is_drawn = explanation["policies"].to_string().contains("at random");
    // The Services `many` and `two` have pods named p0, p1 and so on.
    let is_its_pod = service.is_some_and(|service| match service {
        "many" | "two" => echo.pod.starts_with('p'),
        _ => echo.pod.starts_with(service),
    });
    let target = echo.target.parse::<http::Uri>().unwrap();
    let path = target.path_and_query().map(|path| path.as_str());
    Some(status.is_none() && (is_its_pod || is_drawn) && explanation["path"].as_str() == path)
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn explain_agrees_with_haproxy_for_every_kind_of_policy() {
    let (world, cases) = (World::new().await, cases());
    let _fixtures = fixtures(&world).await;
    let mut questions = Vec::new();
    for (at, case) in cases.iter().enumerate() {
        let host = format!("e{at}.test");
        for ingress in case.ingresses(&world, &host, false) {
            world.apply(ingress).await;
        }
        questions.extend(
            case.expect.iter().filter_map(|line| Question::of(&line.replace("HOST", &host))),
        );
    }
    let settings = [("global-allowed-response-headers", "X-Extra")];
    let hawser = world.hawser_with(&settings, &["--enable-ssl-passthrough"]).await;

    let (mut compared, mut covered, mut failures) = (0, BTreeSet::new(), Vec::new());
    for question in &questions {
        let Some(reply) = question.send(&hawser).await else { continue };
        let explanation = question.explain(&hawser).await;
        match agrees(&explanation, &reply) {
            Some(true) => {
                compared += 1;
                covered.extend(policies(&explanation));
            }
            Some(false) => {
                let location = reply.header("location");
                failures.push(format!(
                    "{question:?}\n  {} {location:?} {:.200}\n  {explanation}",
                    reply.status,
                    reply.text()
                ));
            }
            None => {}
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
    assert!(
        compared * 4 >= questions.len() * 3,
        "only {compared} of {} were compared",
        questions.len()
    );
    assert_eq!(Vec::from_iter(covered), POLICIES);
}
