//! A pod that describes each request it gets, and echoes WebSockets and gRPC. It speaks TLS to
//! whoever starts with it, and describes the connection in headers that start with `:`.
//!
//! A request steers it with headers:
//!
//! | Header | Effect |
//! |---|---|
//! | `x-hold`, `x-delay: MS`, `x-hang-up` | Waits for [`Pod::release`] or that long, or closes unanswered |
//! | `x-hang-up-if-reused` | Closes unanswered, unless it is the connection's first request |
//! | `x-status`, `x-reply: NAME: VALUE` | Sets the status, or adds a header |
//! | `x-pad: N`, `x-pad-headers: N` | Makes the body, or the headers, that much longer |
//! | `x-failures: N` | The first so many tries of a trace get 503 |
//! | `x-auth-status`, `x-auth-reply`, `x-auth-hold` | The same when it is asked as an auth service, where 401 is the default |
//! | `x-trace: ID` | The request is kept for [`traced`] |

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::atomic::{AtomicU16, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use futures::StreamExt;
use http::{Request, Response};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::Role;
use tokio_util::sync::CancellationToken;
use tonic::body::Body;

use crate::certificates::{Authority, common_name};
use crate::wait::until_equal;

pub const PORT: u16 = 8080;

/// Signs the pods' certificate, for `pod.test`, and is the only one whose clients they take.
pub static AUTHORITY: LazyLock<Authority> = LazyLock::new(|| Authority::new("Pods"));
static TRACED: Mutex<BTreeMap<String, Vec<Echo>>> = Mutex::new(BTreeMap::new());

/// What any pod has got with this `x-trace`.
pub fn traced(id: &str) -> Vec<Echo> {
    TRACED.lock().unwrap().get(id).cloned().unwrap_or_default()
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Echo {
    pub pod: String,
    pub method: String,
    pub target: String,
    pub headers: BTreeMap<String, Vec<String>>,
    pub body_bytes: usize,
    /// Only [`traced`] requests have it, as it is not part of the response.
    #[serde(skip)]
    pub version: http::Version,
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
    /// `None` presents the certificate for `pod.test`.
    acceptor: Option<TlsAcceptor>,
    requests: AtomicUsize,
    held: AtomicUsize,
    connections: AtomicUsize,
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

    pub async fn presenting(name: &str, acceptor: TlsAcceptor) -> Self {
        Self::listen(name, unused_address(), PORT, Some(acceptor)).await
    }

    pub async fn at(name: &str, ip: IpAddr, port: u16) -> Self {
        Self::listen(name, ip, port, None).await
    }

    async fn listen(name: &str, ip: IpAddr, port: u16, acceptor: Option<TlsAcceptor>) -> Self {
        let listener = TcpListener::bind((ip, port)).await.unwrap();
        let state = Arc::new(State { name: name.to_owned(), acceptor, ..State::default() });
        let shared = state.clone();
        tokio::spawn(async move {
            while let Some(Ok((stream, _))) =
                shared.stopped.run_until_cancelled(listener.accept()).await
            {
                stream.set_nodelay(true).unwrap();
                tokio::spawn(accept(stream, shared.clone()));
            }
        });
        Self { ip, state }
    }

    /// An address at which connections time out, for as long as the rest is kept.
    pub async fn deaf() -> (IpAddr, impl Sized) {
        let (ip, socket) = (unused_address(), tokio::net::TcpSocket::new_v4().unwrap());
        socket.bind((ip, PORT).into()).unwrap();
        // One connection fills the backlog.
        (ip, (socket.listen(0).unwrap(), TcpStream::connect((ip, PORT)).await.unwrap()))
    }

    pub fn requests(&self) -> usize {
        self.state.requests.load(Ordering::Relaxed)
    }

    pub fn open_connections(&self) -> usize {
        self.state.connections.load(Ordering::Relaxed)
    }

    pub fn holding(&self) -> usize {
        self.state.held.load(Ordering::Relaxed)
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

type Facts = Vec<(&'static str, String)>;

async fn accept(stream: TcpStream, state: Arc<State>) -> io::Result<()> {
    const TLS_HANDSHAKE: u8 = 22;
    static ACCEPTOR: LazyLock<TlsAcceptor> = LazyLock::new(|| AUTHORITY.acceptor("pod.test"));
    let mut first = [0];
    stream.peek(&mut first).await?;
    if first != [TLS_HANDSHAKE] {
        serve(stream, Vec::new(), state).await;
        return Ok(());
    }
    let stream = state.acceptor.as_ref().unwrap_or(&ACCEPTOR).accept(stream).await?;
    let tls = stream.get_ref().1;
    let mut facts = vec![
        (":tls", format!("{:?}", tls.protocol_version().unwrap())),
        (":cipher", format!("{:?}", tls.negotiated_cipher_suite().unwrap().suite())),
    ];
    facts.extend(tls.server_name().map(|name| (":sni", name.to_owned())));
    facts.extend(tls.peer_certificates().map(|chain| (":client", common_name(&chain[0]))));
    serve(stream, facts, state).await;
    Ok(())
}

async fn serve(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    facts: Facts,
    state: Arc<State>,
) {
    state.connections.fetch_add(1, Ordering::Relaxed);
    let (earlier_requests, shared) = (AtomicUsize::new(0), state.clone());
    let service = service_fn(move |request: Request<Incoming>| {
        let (facts, state) = (facts.clone(), state.clone());
        let is_reused = earlier_requests.fetch_add(1, Ordering::Relaxed) > 0;
        async move {
            if is_reused && request.headers().contains_key("x-hang-up-if-reused") {
                return Err(io::ErrorKind::ConnectionReset.into());
            }
            if request.headers().get("content-type").is_some_and(|it| it == "application/grpc") {
                return Ok(crate::grpc::serve(request).await);
            }
            answer(request, facts, state).await.map(|response| response.map(Body::new))
        }
    });
    let _ = auto::Builder::new(TokioExecutor::new())
        .serve_connection_with_upgrades(TokioIo::new(stream), service)
        .await;
    shared.connections.fetch_sub(1, Ordering::Relaxed);
}

async fn answer(
    mut request: Request<Incoming>,
    facts: Facts,
    state: Arc<State>,
) -> io::Result<Response<String>> {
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
    let (head, mut body) = request.into_parts();
    let mut headers =
        BTreeMap::from_iter(facts.into_iter().map(|(name, value)| (name.to_owned(), vec![value])));
    for (name, value) in &head.headers {
        headers
            .entry(name.to_string())
            .or_default()
            .push(String::from_utf8_lossy(value.as_bytes()).into_owned());
    }
    let mut body_bytes = 0;
    while let Some(frame) = body.frame().await {
        body_bytes += frame.map_err(io::Error::other)?.data_ref().map_or(0, |data| data.len());
    }
    let echo = Echo {
        pod: state.name.clone(),
        method: head.method.to_string(),
        target: head.uri.to_string(),
        headers,
        body_bytes,
        version: head.version,
    };
    let tries = echo.header("x-trace").map_or(0, |id| {
        let mut all = TRACED.lock().unwrap();
        let seen = all.entry(id).or_default();
        seen.push(echo.clone());
        seen.len()
    });
    obey(&echo, tries, &state).await
}

async fn obey(echo: &Echo, tries: usize, state: &State) -> io::Result<Response<String>> {
    let (prefix, usual) = match (echo.headers.contains_key("x-sent-from"), echo.header("x-code")) {
        (true, _) => ("x-auth-", "401".to_owned()),
        (_, Some(code)) => ("x-page-", code),
        _ => ("x-", "200".to_owned()),
    };
    let order = |name: &str| echo.header(&format!("{prefix}{name}"));
    let number = |name| order(name).map_or(0, |text| text.parse::<usize>().unwrap());
    if order("hang-up").is_some() {
        return Err(io::ErrorKind::ConnectionReset.into());
    }
    if order("hold").is_some() {
        state.held.fetch_add(1, Ordering::Relaxed);
        state.released.cancelled().await;
    }
    if number("delay") > 0 {
        tokio::time::sleep(Duration::from_millis(number("delay") as u64)).await;
    }
    let status = if (1..=number("failures")).contains(&tries) {
        "503".to_owned()
    } else {
        order("status").unwrap_or(usual)
    };
    let mut response = Response::builder().status(status.as_str());
    let replies = echo.headers.get(&format!("{prefix}reply")).into_iter().flatten();
    for (name, value) in replies.filter_map(|line| line.split_once(": ")) {
        response = response.header(name, value);
    }
    for part in 0..number("pad-headers") / 4000 {
        response = response.header("set-cookie", format!("part{part}={}", "x".repeat(4000)));
    }
    if state.stopped.is_cancelled() {
        response = response.header("connection", "close");
    }
    Ok(response.body(serde_json::to_string(echo)? + &" ".repeat(number("pad"))).unwrap())
}
