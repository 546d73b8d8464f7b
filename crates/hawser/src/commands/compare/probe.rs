//! One request to one controller. It goes only to the address that the user named.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use hyper_util::rt::TokioIo;
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;
use x509_parser::prelude::{FromDer, GeneralName, X509Certificate};

use super::targets::Target;
use crate::flags::values::port;

pub const NO_ANSWER: &str = "no answer";
const DEADLINE: Duration = Duration::from_secs(10);
const COMPARED_HEADERS: [&str; 17] = [
    "location",
    "strict-transport-security",
    "content-security-policy",
    "x-frame-options",
    "x-content-type-options",
    "x-xss-protection",
    "referrer-policy",
    "permissions-policy",
    "cross-origin-opener-policy",
    "cross-origin-embedder-policy",
    "cross-origin-resource-policy",
    "www-authenticate",
    "access-control-allow-origin",
    "access-control-allow-credentials",
    "access-control-allow-methods",
    "access-control-allow-headers",
    "access-control-expose-headers",
];

#[derive(Clone, Debug)]
pub struct Address {
    host: String,
    http_port: u16,
    https_port: u16,
}

/// The parts of a response that are compared: `status`, `certificate`, and headers by name.
pub type Answer = BTreeMap<&'static str, String>;

pub struct Probe<'a> {
    pub method: &'static str,
    tls: bool,
    proxy_protocol: bool,
    pub target: &'a Target,
}

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(raw: &str) -> Result<Self, Self::Err> {
        const FORM: &str =
            "write HOST or HOST:HTTP_PORT:HTTPS_PORT, with an IPv6 address in brackets";
        let (host, ports) = match raw.strip_prefix('[') {
            Some(rest) => rest.split_once(']').ok_or(FORM)?,
            None => raw.split_at(raw.find(':').unwrap_or(raw.len())),
        };
        let (http_port, https_port) = match Vec::from_iter(ports.split(':')).as_slice() {
            _ if host.is_empty() => return Err(FORM),
            [""] => (80, 443),
            ["", http, https] => (port(http)?, port(https)?),
            _ => return Err(FORM),
        };
        Ok(Self { host: host.to_owned(), http_port, https_port })
    }
}

impl Address {
    async fn connect(&self, tls: bool) -> Result<TcpStream> {
        let port = if tls { self.https_port } else { self.http_port };
        let stream = timeout(DEADLINE, TcpStream::connect((self.host.as_str(), port)))
            .await
            .map_err(Into::into)
            .flatten();
        stream.with_context(|| format!("cannot connect to {} at port {port}", self.host))
    }

    pub async fn check(&self) -> Result<()> {
        tokio::try_join!(self.connect(false), self.connect(true)).map(drop)
    }
}

impl<'a> Probe<'a> {
    pub fn all(target: &'a Target, proxy_protocol: bool) -> impl Iterator<Item = Self> {
        [false, true].into_iter().flat_map(move |tls| {
            ["GET", "HEAD", "OPTIONS"].map(|method| Self { method, tls, proxy_protocol, target })
        })
    }

    pub fn url(&self) -> String {
        format!(
            "{}://{}{}",
            if self.tls { "https" } else { "http" },
            self.target.host,
            self.target.path
        )
    }

    pub async fn send(&self, to: &Address) -> Answer {
        let answer = timeout(DEADLINE, self.try_send(to)).await;
        answer
            .ok()
            .and_then(Result::ok)
            .unwrap_or_else(|| [("status", NO_ANSWER.to_owned())].into())
    }

    async fn try_send(&self, to: &Address) -> Result<Answer> {
        let mut stream = to.connect(self.tls).await?;
        if self.proxy_protocol {
            let (from, to) = (stream.local_addr()?, stream.peer_addr()?.ip());
            let (family, port) =
                (if to.is_ipv4() { 4 } else { 6 }, if self.tls { 443 } else { 80 });
            let line = format!("PROXY TCP{family} {} {to} {} {port}\r\n", from.ip(), from.port());
            stream.write_all(line.as_bytes()).await?;
        }
        if !self.tls {
            return self.exchange(stream).await;
        }
        let connector = TlsConnector::from(Arc::new(hawser_agent::unverified_tls()?));
        let stream =
            connector.connect(ServerName::try_from(self.target.host.clone())?, stream).await?;
        let leaf = stream
            .get_ref()
            .1
            .peer_certificates()
            .and_then(<[_]>::first)
            .and_then(|der| describe(der, &self.target.host));
        let mut answer = self.exchange(stream).await?;
        // The certificate is compared for one method only, so that a difference is listed once.
        if let Some(leaf) = leaf
            && self.method == "GET"
        {
            answer.insert("certificate", leaf);
        }
        Ok(answer)
    }

    async fn exchange(
        &self,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    ) -> Result<Answer> {
        let (mut sender, connection) =
            hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
        tokio::spawn(connection);
        let mut request = http::Request::builder()
            .method(self.method)
            .uri(&self.target.path)
            .header("host", &self.target.host)
            .header("user-agent", "hawser-compare");
        if self.method == "OPTIONS" {
            request = request
                .header("origin", &self.target.origin)
                .header("access-control-request-method", "GET");
        }
        let response = sender.send_request(request.body(String::new())?).await?;
        let mut answer = Answer::from([("status", response.status().as_u16().to_string())]);
        for name in
            COMPARED_HEADERS.into_iter().filter(|name| response.headers().contains_key(*name))
        {
            let values = response
                .headers()
                .get_all(name)
                .iter()
                .map(|value| String::from_utf8_lossy(value.as_bytes()));
            let value = Vec::from_iter(values).join(", ");
            answer.insert(
                name,
                if name == "location" { self.resolve(&value) } else { value.replace(", ", ",") },
            );
        }
        Ok(answer)
    }

    /// Makes a `Location` absolute and drops a default port, so that two spellings of one URL are
    /// equal.
    fn resolve(&self, location: &str) -> String {
        let scheme = if self.tls { "https" } else { "http" };
        let absolute = if location.starts_with('/') && !location.starts_with("//") {
            format!("{scheme}://{}{location}", self.target.host)
        } else {
            location.to_owned()
        };
        let Some((scheme, rest)) = absolute.split_once("://") else { return absolute };
        let (authority, target) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let authority = authority.trim_end_matches(if scheme == "https" { ":443" } else { ":80" });
        format!("{scheme}://{authority}/{}", target.strip_prefix('/').unwrap_or(target))
    }
}

/// Describes a certificate for comparison. Each controller makes a default certificate of its own
/// and clients reject them all alike, so those get one description.
fn describe(der: &[u8], host: &str) -> Option<String> {
    let (_, certificate) = X509Certificate::from_der(der).ok()?;
    let names = certificate
        .subject_alternative_name()
        .ok()
        .flatten()
        .into_iter()
        .flat_map(|extension| &extension.value.general_names);
    let mut names = names.filter_map(|name| {
        if let GeneralName::DNSName(name) = name {
            name.parse::<hawser_model::HostName>().ok()
        } else {
            None
        }
    });
    let covers_host = host.parse().is_ok_and(|host| names.any(|name| name.covers(&host)));
    if certificate.subject() == certificate.issuer() && !covers_host {
        return Some("a self-signed default".to_owned());
    }
    Some(format!("{}, digest {}", certificate.subject(), hawser_model::Digest::of(&der)))
}
