//! A pod that describes each request it gets, and echoes WebSockets.
//!
//! A request steers it with headers: `x-hold` waits for [`Pod::release`], `x-status` sets the
//! status, `x-reply: NAME: VALUE` adds a header, and `x-hang-up` closes without an answer.

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::Arc;
use std::sync::atomic::{AtomicU16, AtomicUsize, Ordering};

use futures::StreamExt;
use http::{Request, Response};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::Role;
use tokio_util::sync::CancellationToken;

use crate::wait::until_equal;

pub const PORT: u16 = 8080;

#[derive(Debug, Serialize, Deserialize)]
pub struct Echo {
    pub pod: String,
    pub method: String,
    pub target: String,
    pub headers: BTreeMap<String, Vec<String>>,
    pub body_bytes: usize,
}

impl Echo {
    /// Repeated headers are joined with ` | `.
    pub fn header(&self, name: &str) -> Option<String> {
        self.headers.get(name).map(|values| values.join(" | "))
    }
}

pub struct Pod {
    pub ip: IpAddr,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    name: String,
    requests: AtomicUsize,
    held: AtomicUsize,
    released: CancellationToken,
    stopped: CancellationToken,
}

fn next_number() -> u16 {
    static NEXT: AtomicU16 = AtomicU16::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// Local, and with nothing listening on it.
pub fn unused_address() -> IpAddr {
    let [high, low] = next_number().to_be_bytes();
    Ipv4Addr::new(10, 244, high, low).into()
}

impl Pod {
    pub async fn start(name: &str) -> Self {
        Self::at(name, unused_address(), PORT).await
    }

    pub async fn start_ipv6(name: &str) -> Self {
        Self::at(name, Ipv6Addr::new(0xfd00, 0x244, 0, 0, 0, 0, 0, next_number()).into(), PORT)
            .await
    }

    pub async fn at(name: &str, ip: IpAddr, port: u16) -> Self {
        let listener = TcpListener::bind((ip, port)).await.unwrap();
        let state = Arc::new(State { name: name.to_owned(), ..State::default() });
        let shared = state.clone();
        tokio::spawn(async move {
            while let Some(Ok((stream, _))) =
                shared.stopped.run_until_cancelled(listener.accept()).await
            {
                stream.set_nodelay(true).unwrap();
                tokio::spawn(serve(stream, shared.clone()));
            }
        });
        Self { ip, state }
    }

    pub fn requests(&self) -> usize {
        self.state.requests.load(Ordering::Relaxed)
    }

    pub async fn wait_until_holding(&self, count: usize) {
        until_equal("the number of held requests", count, async || {
            self.state.held.load(Ordering::Relaxed)
        })
        .await
    }

    pub fn release(&self) {
        self.state.released.cancel();
    }

    /// As a well-behaved server does: no new connections, and open ones close after a response.
    pub fn stop(&self) {
        self.state.stopped.cancel();
    }
}

async fn serve(stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static, state: Arc<State>) {
    let service = service_fn(move |request| answer(request, state.clone()));
    let _ = auto::Builder::new(TokioExecutor::new())
        .serve_connection_with_upgrades(TokioIo::new(stream), service)
        .await;
}

async fn answer(mut request: Request<Incoming>, state: Arc<State>) -> io::Result<Response<String>> {
    state.requests.fetch_add(1, Ordering::Relaxed);
    if let Some(key) = request.headers().get("sec-websocket-key") {
        let accept = derive_accept_key(key.as_bytes());
        tokio::spawn(async move {
            let stream = TokioIo::new(hyper::upgrade::on(&mut request).await.unwrap());
            let (sink, messages) =
                WebSocketStream::from_raw_socket(stream, Role::Server, None).await.split();
            let _ = messages.forward(sink).await;
        });
        let response = Response::builder()
            .status(101)
            .header("connection", "upgrade")
            .header("upgrade", "websocket");
        return Ok(response.header("sec-websocket-accept", accept).body(String::new()).unwrap());
    }
    let (head, body) = request.into_parts();
    let mut headers = BTreeMap::<_, Vec<_>>::new();
    for (name, value) in &head.headers {
        headers
            .entry(name.to_string())
            .or_default()
            .push(String::from_utf8_lossy(value.as_bytes()).into_owned());
    }
    let body_bytes = body.collect().await.map_err(io::Error::other)?.to_bytes().len();
    let echo = Echo {
        pod: state.name.clone(),
        method: head.method.to_string(),
        target: head.uri.to_string(),
        headers,
        body_bytes,
    };
    if echo.headers.contains_key("x-hang-up") {
        return Err(io::ErrorKind::ConnectionReset.into());
    }
    if echo.headers.contains_key("x-hold") {
        state.held.fetch_add(1, Ordering::Relaxed);
        state.released.cancelled().await;
    }
    let mut response =
        Response::builder().status(echo.header("x-status").as_deref().unwrap_or("200"));
    for (name, value) in
        echo.headers.get("x-reply").into_iter().flatten().filter_map(|line| line.split_once(": "))
    {
        response = response.header(name, value);
    }
    if state.stopped.is_cancelled() {
        response = response.header("connection", "close");
    }
    Ok(response.body(serde_json::to_string(&echo)?).unwrap())
}
