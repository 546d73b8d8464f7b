//! Stands between Hawser and the real API server, to record calls and to make them fail.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures::StreamExt;
use http::{Request, Response};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, BodyStream, Full, StreamBody};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use kube::Client;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::watch;

use crate::World;

/// What happens to the calls whose `METHOD URL` holds all the words of a rule.
#[derive(Clone, Copy)]
pub enum Fault {
    Status(u16),
    /// Waits until the rules change.
    Hold,
    /// Tells a watch, inside the stream, that its version is too old.
    Expire,
    /// Answers 429, and asks for a pause of this many seconds.
    Throttle(u64),
}

type Rules = Vec<(Vec<String>, Fault)>;

pub struct ApiProxy {
    kubeconfig: PathBuf,
    state: Arc<State>,
}

struct State {
    upstream: Client,
    calls: Mutex<Vec<String>>,
    rules: watch::Sender<Rules>,
    /// Reaches the open connections: true closes them, false leaves them open and mute for ever.
    interruptions: watch::Sender<bool>,
    holding: watch::Sender<bool>,
}

impl ApiProxy {
    pub async fn start(world: &World) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let kubeconfig = world.folder.path().join(format!("proxy-{}", address.port()));
        let config = json!({
            "current-context": "proxy",
            "contexts": [{"name": "proxy", "context": {"cluster": "proxy", "user": "nobody", "namespace": world.name}}],
            "clusters": [{"name": "proxy", "cluster": {"server": format!("http://{address}")}}],
            "users": [{"name": "nobody", "user": {}}],
        });
        std::fs::write(&kubeconfig, config.to_string()).unwrap();
        let (rules, interruptions) = (watch::Sender::default(), watch::Sender::default());
        let state = Arc::new(State {
            upstream: world.client.clone(),
            calls: Mutex::default(),
            rules,
            interruptions,
            holding: watch::Sender::default(),
        });
        let shared = state.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                stream.set_nodelay(true).unwrap();
                let (state, mut interruption) = (shared.clone(), shared.interruptions.subscribe());
                tokio::spawn(async move {
                    let service = service_fn(|request| forward(request, state.clone()));
                    let mut connection = std::pin::pin!(
                        http1::Builder::new().serve_connection(TokioIo::new(stream), service)
                    );
                    tokio::select! {
                        biased;
                        _ = interruption.changed() => if !*interruption.borrow() {
                            std::future::pending().await
                        },
                        _ = &mut connection => {}
                    }
                });
            }
        });
        Self { kubeconfig, state }
    }

    pub fn flag(&self) -> String {
        format!("--kubeconfig={}", self.kubeconfig.display())
    }

    pub fn inject(&self, words: &[&str], fault: Fault) {
        self.state.rules.send_modify(|rules| {
            rules.push((words.iter().map(ToString::to_string).collect(), fault))
        });
    }

    pub fn heal(&self) {
        self.state.rules.send_modify(Vec::clear);
    }

    /// Replaces all rules in one step, so that no call slips through in between.
    pub fn replace(&self, rules: &[(&[&str], Fault)]) {
        let owned = |words: &[&str]| words.iter().map(ToString::to_string).collect();
        let rules = rules.iter().map(|(words, fault)| (owned(words), *fault));
        self.state.rules.send_replace(rules.collect());
    }

    pub fn close_connections(&self) {
        self.state.interruptions.send_replace(true);
    }

    pub fn mute_connections(&self) {
        self.state.interruptions.send_replace(false);
    }

    /// While it is on, the bodies of answers pile up, those of watches included.
    pub fn hold_answers(&self, on: bool) {
        self.state.holding.send_replace(on);
    }

    /// The calls so far that hold all these words.
    pub fn calls(&self, words: &[&str]) -> Vec<String> {
        self.state
            .calls
            .lock()
            .unwrap()
            .iter()
            .filter(|call| words.iter().all(|word| call.contains(word)))
            .cloned()
            .collect()
    }

    /// Waits until there have been this many more such calls.
    pub async fn wait_for_more(&self, words: &[&str], count: usize) {
        let goal = self.calls(words).len() + count;
        let check = async || {
            (self.calls(words).len() >= goal)
                .then_some(())
                .ok_or(format!("{:#?}", self.calls(words)))
        };
        crate::eventually(&format!("there are {goal} calls with {words:?}"), check).await
    }
}

async fn forward(
    request: Request<Incoming>,
    state: Arc<State>,
) -> kube::Result<Response<UnsyncBoxBody<Bytes, kube::Error>>> {
    let call = format!("{} {}", request.method(), request.uri());
    state.calls.lock().unwrap().push(call.clone());
    let status = |code: u16| json!({"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": code, "message": "injected"});
    let mut rules = state.rules.subscribe();
    let (code, body) = loop {
        let fault = rules
            .borrow_and_update()
            .iter()
            .find(|(words, _)| words.iter().all(|word| call.contains(word)))
            .map(|rule| rule.1);
        match fault {
            Some(Fault::Hold) => drop(rules.changed().await),
            Some(Fault::Status(code)) => break (code, status(code)),
            Some(Fault::Throttle(seconds)) => {
                let body = Full::from("Too many requests, please try again later.\n");
                let response = Response::builder().status(429).header("retry-after", seconds);
                return Ok(response
                    .body(body.map_err(|never| match never {}).boxed_unsync())
                    .unwrap());
            }
            Some(Fault::Expire) => break (200, json!({"type": "ERROR", "object": status(410)})),
            None => {
                let (mut head, body) = request.into_parts();
                head.headers.remove("host");
                let body = body.collect().await.map_err(kube::Error::HyperError)?.to_bytes();
                let answer = state.upstream.send(Request::from_parts(head, body.into())).await?;
                return Ok(answer.map(|body| relay(body, state.holding.subscribe())));
            }
        }
    };
    let body = Full::from(format!("{body}\n")).map_err(|never| match never {});
    Ok(Response::builder().status(code).body(body.boxed_unsync()).unwrap())
}

/// It reads on while it holds, since the API server ends a watch that is not read.
fn relay(
    body: kube::client::Body,
    holding: watch::Receiver<bool>,
) -> UnsyncBoxBody<Bytes, kube::Error> {
    let (sender, frames) = futures::channel::mpsc::unbounded();
    tokio::spawn(BodyStream::new(body).map(Ok).forward(sender));
    let released = frames.then(move |frame| {
        let mut holding = holding.clone();
        async move { (holding.wait_for(|holds| !holds).await.is_ok(), frame).1 }
    });
    StreamBody::new(released).boxed_unsync()
}
