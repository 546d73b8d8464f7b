//! The client's HTTP/3, on the h3 and quinn crates.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use bytes::{Buf, BufMut, Bytes, BytesMut};
use http::header::CONTENT_LENGTH;
use http::response::Parts;
use http_body_util::BodyExt;
use hyper::body::Body as _;
use quinn::crypto::rustls::QuicClientConfig;
use rustls::client::{
    ClientSessionStore, Resumption, Tls12ClientSessionValue, Tls13ClientSessionValue,
};
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{ClientConfig, NamedGroup};

use super::{Body, Failure, Request, tls};
use crate::certificates::common_name;

pub struct Sender(h3::client::SendRequest<h3_quinn::OpenStreams, Bytes>);

/// Also returns the common names of the server's chain.
pub async fn connect(request: &Request) -> Result<(Sender, Vec<String>), Failure> {
    let tls = tls::config(request.identity.as_ref(), false, "h3");
    let tls = match &request.sessions {
        Some(sessions) => sessions.config(tls),
        None => tls,
    };
    let mut config = quinn::ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls)?));
    let mut transport = quinn::TransportConfig::default();
    // As browsers do, so that a connection outlasts a slow pod.
    transport.keep_alive_interval(Some(Duration::from_secs(10)));
    if request.is_slow_reader {
        transport.stream_receive_window(1000_u32.into());
    }
    config.transport_config(transport.into());

    let any: IpAddr = match request.proxy.is_ipv6() {
        true => Ipv6Addr::UNSPECIFIED.into(),
        false => Ipv4Addr::UNSPECIFIED.into(),
    };
    let endpoint = quinn::Endpoint::client((request.source.unwrap_or(any), 0).into())?;
    let name = request.sni.as_deref().unwrap();
    let connection = endpoint.connect_with(config, request.proxy, name)?.await?;
    let chain = connection.peer_identity().unwrap().downcast::<Vec<CertificateDer>>().unwrap();
    let (mut driver, sender) = h3::client::new(h3_quinn::Connection::new(connection)).await?;
    tokio::spawn(async move { driver.wait_idle().await });
    Ok((Sender(sender), chain.iter().map(|der| common_name(der)).collect()))
}

impl Sender {
    pub async fn exchange(
        &mut self,
        message: http::Request<Body>,
        is_slow_reader: bool,
    ) -> Result<(Parts, Bytes), Failure> {
        let (mut head, mut body) = message.into_parts();
        if let Some(length) = body.size_hint().exact().filter(|length| *length > 0) {
            head.headers.entry(CONTENT_LENGTH).or_insert(length.into());
        }
        let stream = self.0.send_request(http::Request::from_parts(head, ())).await?;
        let (mut outgoing, mut incoming) = stream.split();
        let upload = async {
            while let Some(Ok(frame)) = body.frame().await {
                outgoing.send_data(frame.into_data().unwrap()).await?;
            }
            outgoing.finish().await
        };
        let download = async {
            let (head, ()) = incoming.recv_response().await?.into_parts();
            let mut body = BytesMut::new();
            while let Some(chunk) = incoming.recv_data().await? {
                if is_slow_reader {
                    tokio::time::sleep(Duration::from_micros(100) * chunk.remaining() as u32).await;
                }
                body.put(chunk);
            }
            Ok((head, body.freeze()))
        };
        // A server that refuses a request stops its upload, so only the response counts.
        tokio::pin!(download);
        tokio::select! {
            biased;
            _ = upload => download.await,
            response = &mut download => response,
        }
    }
}

/// TLS sessions that are offered to any host, which rustls's own store would never do.
#[derive(Clone, Debug, Default)]
pub struct Sessions {
    tickets: Arc<Tickets>,
    /// rustls resumes a session only under the configuration that made it.
    first_config: Arc<OnceLock<ClientConfig>>,
}

#[derive(Debug, Default)]
struct Tickets(Mutex<Vec<Tls13ClientSessionValue>>);

impl Sessions {
    pub fn count(&self) -> usize {
        self.tickets.0.lock().unwrap().len()
    }

    fn config(&self, mut config: ClientConfig) -> ClientConfig {
        config.resumption = Resumption::store(self.tickets.clone());
        self.first_config.get_or_init(|| config).clone()
    }
}

impl ClientSessionStore for Tickets {
    fn insert_tls13_ticket(&self, _: ServerName<'static>, ticket: Tls13ClientSessionValue) {
        self.0.lock().unwrap().push(ticket);
    }

    fn take_tls13_ticket(&self, _: &ServerName<'static>) -> Option<Tls13ClientSessionValue> {
        self.0.lock().unwrap().pop()
    }

    fn set_kx_hint(&self, _: ServerName<'static>, _: NamedGroup) {}

    fn kx_hint(&self, _: &ServerName<'_>) -> Option<NamedGroup> {
        None
    }

    fn set_tls12_session(&self, _: ServerName<'static>, _: Tls12ClientSessionValue) {}

    fn tls12_session(&self, _: &ServerName<'_>) -> Option<Tls12ClientSessionValue> {
        None
    }

    fn remove_tls12_session(&self, _: &ServerName<'static>) {}
}
