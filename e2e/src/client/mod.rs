//! An HTTP client that sends exactly what it is told, and always to one proxy.

mod http3;
mod tls;

use std::error::Error;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use bytes::Bytes;
use futures::{SinkExt, StreamExt, stream};
use http::response::Parts;
use http::{HeaderMap, Version};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::client::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo};
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpSocket;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;
use tokio_tungstenite::WebSocketStream;

pub use self::http3::Sessions;
use crate::certificates::{Pair, common_name};
use crate::eventually;
use crate::pod::Echo;
use crate::wait::patience;

pub type Failure = Box<dyn Error + Send + Sync>;
type Body = BoxBody<Bytes, std::convert::Infallible>;

pub trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

#[derive(Clone, Debug)]
pub struct Request {
    proxy: SocketAddr,
    https_port: u16,
    source: Option<IpAddr>,
    sni: Option<String>,
    identity: Option<Pair>,
    tls12: bool,
    /// Sent before anything else, as a PROXY header is.
    preface: Vec<u8>,
    version: Version,
    /// Set if a handshake over QUIC may resume an earlier one.
    sessions: Option<Sessions>,
    is_slow_reader: bool,
    method: String,
    host: String,
    target: String,
    headers: Vec<(String, String)>,
    body: Bytes,
    /// How often the body is sent, if its length is not announced.
    streamed: Option<usize>,
    /// How many times the usual patience the exchange may take.
    slowness: u32,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub version: Version,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// The common names of the server's chain, in the order sent.
    pub chain: Vec<String>,
}

pub struct Connection {
    sender: Sender,
    chain: Vec<String>,
}

enum Sender {
    Http1(http1::SendRequest<Body>),
    Http2(http2::SendRequest<Body>),
    Http3(http3::Sender),
}

impl Request {
    /// `proxy` is where HTTP is served, and HTTPS is served at `https_port`.
    pub fn new(mut proxy: SocketAddr, https_port: u16, url: &str) -> Self {
        let (scheme, rest) = url.split_once("://").unwrap();
        let (host, target) = rest.split_at(rest.find('/').unwrap());
        let sni = (scheme == "https").then(|| host.split(':').next().unwrap().to_owned());
        if sni.is_some() {
            proxy.set_port(https_port);
        }
        let (method, host, target) = ("GET".to_owned(), host.to_owned(), target.to_owned());
        Self {
            proxy,
            https_port,
            source: None,
            sni,
            identity: None,
            tls12: false,
            preface: Vec::new(),
            version: Version::HTTP_11,
            sessions: None,
            is_slow_reader: false,
            method,
            host,
            target,
            headers: Vec::new(),
            body: Bytes::new(),
            streamed: None,
            slowness: 1,
        }
    }

    pub fn method(self, method: &str) -> Self {
        Self { method: method.to_owned(), ..self }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn post(self, bytes: usize) -> Self {
        Self { body: vec![b'x'; bytes].into(), ..self.method("POST") }
    }

    /// Sends the body without saying how long it is.
    pub fn streamed(self) -> Self {
        self.repeated(1)
    }

    /// Streams the body this many times over.
    pub fn repeated(self, times: usize) -> Self {
        Self { streamed: Some(times), ..self }
    }

    /// For an exchange that is long even when all goes well.
    pub fn with_more_patience(self, times: u32) -> Self {
        Self { slowness: times, ..self }
    }

    pub fn http2(self) -> Self {
        Self { version: Version::HTTP_2, ..self }
    }

    /// HTTP/3 always has TLS, so an `http` URL becomes `https`.
    pub fn http3(mut self) -> Self {
        self.proxy.set_port(self.https_port);
        let name = self.host.split(':').next().filter(|name| ServerName::try_from(*name).is_ok());
        // A client sends no SNI for an address.
        self.sni.get_or_insert(name.map_or(self.proxy.ip().to_string(), str::to_owned));
        Self { version: Version::HTTP_3, ..self }
    }

    /// Over HTTP/3, offers a session of any earlier request that had these, whatever its host was.
    pub fn resuming(self, sessions: &Sessions) -> Self {
        Self { sessions: Some(sessions.clone()), ..self }
    }

    /// Over HTTP/3, takes the response at 10 kB a second.
    pub fn reading_slowly(self) -> Self {
        Self { is_slow_reader: true, ..self }
    }

    pub fn sni(self, name: &str) -> Self {
        Self { sni: Some(name.to_owned()), ..self }
    }

    pub fn identity(self, pair: &Pair) -> Self {
        Self { identity: Some(pair.clone()), ..self }
    }

    /// Offers only TLS 1.2, and of its ciphers only those with AES-256.
    pub fn tls12(self) -> Self {
        // QUIC needs TLS 1.3.
        Self { tls12: true, version: self.version.min(Version::HTTP_2), ..self }
    }

    pub fn preface(self, bytes: &[u8]) -> Self {
        Self { preface: bytes.to_vec(), ..self }
    }

    pub fn body(self, body: impl Into<Bytes>) -> Self {
        Self { body: body.into(), ..self }
    }

    /// The client's own address.
    pub fn from(mut self, source: &str) -> Self {
        let source: IpAddr = source.parse().unwrap();
        if source.is_ipv6() {
            self.proxy.set_ip(std::net::Ipv6Addr::LOCALHOST.into());
        }
        Self { source: Some(source), ..self }
    }

    pub async fn send(&self) -> Reply {
        self.try_send().await.unwrap_or_else(|error| {
            panic!("{} {}{}: {error:?}", self.method, self.host, self.target)
        })
    }

    pub async fn try_send(&self) -> Result<Reply, Failure> {
        self.connect().await?.send(self).await
    }

    /// The name of the pod that answers, or else the status.
    pub async fn outcome(&self) -> String {
        self.try_send().await.map_or_else(|error| error.to_string(), |reply| reply.outcome())
    }

    /// Repeats the request until that is its [`Request::outcome`].
    pub async fn until(&self, outcome: &str) -> Reply {
        eventually(&format!("{}{} gives {outcome}", self.host, self.target), async || {
            let reply = self.try_send().await.map_err(|error| error.to_string())?;
            if reply.outcome() == outcome { Ok(reply) } else { Err(reply.outcome()) }
        })
        .await
    }

    /// Waits for this outcome, and then gives the certificates that a new connection gets. The
    /// request that ended the wait may have had its handshake before the change.
    pub async fn chain_after(&self, outcome: &str) -> Vec<String> {
        self.until(outcome).await;
        self.send().await.chain
    }

    pub async fn until_certificate(&self, name: &str) {
        let served = async || {
            let chain = match self.version {
                Version::HTTP_3 => self.connect().await.map(|connection| connection.chain),
                _ => self.open().await.map(|(_, chain)| chain),
            };
            chain.map_or_else(|error| error.to_string(), |chain| chain[0].clone())
        };
        crate::wait::until_equal(&format!("the certificate for {:?}", self.sni), name, served).await
    }

    pub async fn connect(&self) -> Result<Connection, Failure> {
        if self.version == Version::HTTP_3 {
            let (sender, chain) = timeout(patience(), http3::connect(self)).await??;
            return Ok(Connection { sender: Sender::Http3(sender), chain });
        }
        let (stream, chain) = self.open().await?;
        let sender = if self.version == Version::HTTP_2 {
            let (sender, driver) =
                http2::handshake(TokioExecutor::new(), TokioIo::new(stream)).await?;
            tokio::spawn(driver);
            Sender::Http2(sender)
        } else {
            let (sender, driver) = http1::handshake(TokioIo::new(stream)).await?;
            tokio::spawn(driver);
            Sender::Http1(sender)
        };
        Ok(Connection { sender, chain })
    }

    pub async fn websocket(&self) -> WebSocket {
        let (stream, _) = self.open().await.unwrap();
        WebSocket(
            tokio_tungstenite::client_async(format!("ws://{}{}", self.host, self.target), stream)
                .await
                .unwrap()
                .0,
        )
    }

    /// A TCP connection, with nothing sent on it yet.
    pub async fn open(&self) -> Result<(Box<dyn Stream>, Vec<String>), Failure> {
        let socket = if self.proxy.is_ipv6() { TcpSocket::new_v6() } else { TcpSocket::new_v4() }?;
        socket.set_nodelay(true)?;
        if let Some(source) = self.source {
            socket.bind((source, 0).into())?;
        }
        let mut stream = timeout(patience(), socket.connect(self.proxy)).await??;
        stream.write_all(&self.preface).await?;
        let Some(sni) = &self.sni else { return Ok((Box::new(stream), Vec::new())) };
        let alpn = if self.version == Version::HTTP_2 { "h2" } else { "http/1.1" };
        let config = tls::config(self.identity.as_ref(), self.tls12, alpn);
        let handshake = TlsConnector::from(Arc::new(config))
            .connect(ServerName::try_from(sni.clone())?, stream);
        let stream = timeout(patience(), handshake).await??;
        let chain = stream
            .get_ref()
            .1
            .peer_certificates()
            .unwrap_or_default()
            .iter()
            .map(|der| common_name(der))
            .collect();
        Ok((Box::new(stream), chain))
    }
}

impl Connection {
    pub fn is_http2(&self) -> bool {
        matches!(self.sender, Sender::Http2(_))
    }

    pub fn is_http3(&self) -> bool {
        matches!(self.sender, Sender::Http3(_))
    }

    pub async fn send(&mut self, request: &Request) -> Result<Reply, Failure> {
        let mut head = http::Request::builder().method(request.method.as_str());
        head = match self.sender {
            Sender::Http1(_) => head.uri(&request.target).header("host", &request.host),
            _ => head.uri(format!("https://{}{}", request.host, request.target)),
        };
        for (name, value) in &request.headers {
            head = head.header(name, value.as_bytes());
        }
        let body = request.body.clone();
        let message = head.body(match request.streamed {
            Some(times) => {
                let chunks = std::iter::repeat_n(body, times).map(|chunk| Ok(Frame::data(chunk)));
                BodyExt::boxed(StreamBody::new(stream::iter(chunks)))
            }
            None => Full::new(body).boxed(),
        })?;
        let exchange = async {
            let (head, body) = match &mut self.sender {
                Sender::Http1(sender) => {
                    sender.ready().await?;
                    read_whole(sender.send_request(message).await?).await?
                }
                Sender::Http2(sender) => read_whole(sender.send_request(message).await?).await?,
                Sender::Http3(sender) => sender.exchange(message, request.is_slow_reader).await?,
            };
            Ok(Reply {
                status: head.status.as_u16(),
                version: head.version,
                headers: head.headers,
                body,
                chain: self.chain.clone(),
            })
        };
        timeout(patience() * request.slowness, exchange).await?
    }
}

async fn read_whole(response: http::Response<Incoming>) -> Result<(Parts, Bytes), Failure> {
    let (head, body) = response.into_parts();
    Ok((head, body.collect().await?.to_bytes()))
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    /// What the pod received.
    pub fn echo(&self) -> Echo {
        serde_json::from_slice(&self.body).unwrap_or_else(|_| panic!("no pod answered: {self:?}"))
    }

    pub fn outcome(&self) -> String {
        let echo = serde_json::from_slice::<Echo>(&self.body).ok().filter(|_| self.status == 200);
        echo.map_or_else(|| self.status.to_string(), |echo| echo.pod)
    }
}

pub struct WebSocket(WebSocketStream<Box<dyn Stream>>);

impl WebSocket {
    pub async fn echoes(&mut self) -> bool {
        self.0.send("hello".into()).await.is_ok()
            && matches!(timeout(patience(), self.0.next()).await, Ok(Some(Ok(reply))) if reply == "hello".into())
    }
}
