//! Requests to the URLs that tenants name. Each address is checked as it is about to be connected
//! to, so no DNS answer can lead to the proxy's own listeners or the node's credentials.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::pin::Pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use hawser_model::{HeaderName, may_reach};
use hickory_resolver::TokioResolver;
use hickory_resolver::config::LookupIpStrategy;
use http::{HeaderMap, HeaderValue, Uri};
use http_body_util::Full;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{DigitallySignedStruct, SignatureScheme};
use tokio::net::TcpStream;
use tokio::time::timeout;

const CONNECT_DEADLINE: Duration = Duration::from_secs(5);
/// Shorter than servers commonly keep an idle connection, so that we close first.
const IDLE_LIFE: Duration = Duration::from_secs(4);
const MAX_IDLE_EACH: usize = 32;
const MAX_HEADER_BYTES: usize = 128 << 10;

pub type Client = legacy::Client<HttpsConnector<Connector>, Full<Bytes>>;

/// There are two pools, since with one a tenant could borrow the operator's connection to loopback.
#[derive(Clone)]
pub struct Clients {
    restricted: Client,
    unrestricted: Client,
}

impl Clients {
    pub fn new() -> io::Result<Self> {
        let resolver = Arc::default();
        let client = |allow_local| {
            let connector = Connector { resolver: Arc::clone(&resolver), allow_local };
            let connector = HttpsConnectorBuilder::new()
                .with_tls_config(unverified()?)
                .https_or_http()
                .enable_http1()
                .wrap_connector(connector);
            let mut builder = legacy::Client::builder(TokioExecutor::new());
            builder
                .pool_timer(TokioTimer::new())
                .pool_idle_timeout(IDLE_LIFE)
                .pool_max_idle_per_host(MAX_IDLE_EACH);
            Ok::<_, io::Error>(builder.http1_max_buf_size(MAX_HEADER_BYTES).build(connector))
        };
        Ok(Self { restricted: client(false)?, unrestricted: client(true)? })
    }

    pub fn get(&self, allow_local: bool) -> &Client {
        if allow_local { &self.unrestricted } else { &self.restricted }
    }
}

/// The client's headers, as far as they belong in another request.
pub fn copied_headers<'a>(headers: impl Iterator<Item = &'a (String, Vec<u8>)>) -> HeaderMap {
    header_map(headers.filter(|(name, _)| {
        !HeaderName::is_framing(name) && !["host", "expect"].contains(&name.as_str())
    }))
}

/// A copy, which does not keep the connection's whole buffer alive.
pub fn listed_headers(headers: &HeaderMap) -> Vec<(String, Vec<u8>)> {
    headers
        .iter()
        .map(|(name, value)| (name.as_str().to_owned(), value.as_bytes().to_vec()))
        .collect()
}

pub fn header_map<'a>(headers: impl Iterator<Item = &'a (String, Vec<u8>)>) -> HeaderMap {
    headers
        .filter_map(|(name, value)| {
            Some((name.parse().ok()?, HeaderValue::from_bytes(value).ok()?))
        })
        .collect()
}

#[derive(Clone)]
pub struct Connector {
    resolver: Arc<OnceLock<Option<TokioResolver>>>,
    allow_local: bool,
}

impl Connector {
    async fn connect(self, url: Uri) -> io::Result<TokioIo<TcpStream>> {
        let addresses = self.resolve(url.host().unwrap_or_default()).await?;
        if let Some(ip) = addresses.iter().find(|ip| !self.allow_local && !may_reach(**ip)) {
            return Err(io::Error::other(format!(
                "it leads to {ip}, and loopback, link-local and metadata addresses are refused unless the ConfigMap has allow-local-urls"
            )));
        }
        let port =
            url.port_u16().unwrap_or(if url.scheme_str() == Some("https") { 443 } else { 80 });
        let addresses = Vec::from_iter(addresses.into_iter().map(|ip| SocketAddr::new(ip, port)));
        let stream = timeout(CONNECT_DEADLINE, TcpStream::connect(addresses.as_slice())).await??;
        stream.set_nodelay(true)?;
        Ok(TokioIo::new(stream))
    }

    async fn resolve(&self, host: &str) -> io::Result<Vec<IpAddr>> {
        if let Ok(literal) = host.trim_matches(['[', ']']).parse() {
            return Ok(vec![literal]);
        }
        let resolver = self.resolver.get_or_init(|| {
            let mut builder = TokioResolver::builder_tokio().ok()?;
            let options = builder.options_mut();
            options.ip_strategy = LookupIpStrategy::Ipv4thenIpv6;
            // That leaves time for the resolver's three tries.
            options.timeout = CONNECT_DEADLINE / 3;
            (options.positive_max_ttl, options.negative_max_ttl) =
                (Some(Duration::from_secs(30)), Some(Duration::from_secs(5)));
            builder.build().ok()
        });
        let resolver =
            resolver.as_ref().ok_or_else(|| io::Error::other("cannot use /etc/resolv.conf"))?;
        Ok(timeout(CONNECT_DEADLINE, resolver.lookup_ip(host))
            .await?
            .map_err(io::Error::other)?
            .iter()
            .collect())
    }
}

impl tower::Service<Uri> for Connector {
    type Response = TokioIo<TcpStream>;
    type Error = io::Error;
    type Future = Pin<Box<dyn Future<Output = io::Result<Self::Response>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, url: Uri) -> Self::Future {
        Box::pin(self.clone().connect(url))
    }
}

/// TLS that takes any certificate. ingress-nginx verifies none either, and `https://$host/...` often
/// comes back to a certificate that only browsers trust.
pub fn unverified() -> io::Result<rustls::ClientConfig> {
    let builder = rustls::ClientConfig::builder_with_provider(default_provider().into())
        .with_safe_default_protocol_versions();
    Ok(builder
        .map_err(io::Error::other)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(AnyCertificate))
        .with_no_client_auth())
}

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, and is all that we link")]
pub fn default_provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

#[derive(Debug)]
struct AnyCertificate;

type Checked<T> = Result<T, rustls::Error>;

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Checked<ServerCertVerified> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        default_provider().signature_verification_algorithms.supported_schemes()
    }
}
