//! Opens verified connections to the pods of one backend.

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use hawser_model::{BackendId, BackendMode, Protocol};
use rustls::client::Resumption;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::{CertificateError, ClientConfig};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tracing::warn;

use super::verifier::Verifier;
use crate::client::default_provider;

const CONNECT_DEADLINE: Duration = Duration::from_secs(5);
const HANDSHAKE_DEADLINE: Duration = Duration::from_secs(5);
/// While a write to the pod is blocked, we do not see HAProxy give up. The kernel then ends the wait.
#[cfg(target_os = "linux")]
const STALLED_WRITE_MS: u32 = 600_000;
const LOG_INTERVAL: Duration = Duration::from_secs(10);

pub struct Connector {
    pub backend: BackendId,
    /// It is made at first use, so that the sync loop parses no keys.
    config: OnceLock<Result<Arc<ClientConfig>, String>>,
    last_logged: Mutex<Option<Instant>>,
}

impl Connector {
    pub fn new(backend: BackendId) -> Self {
        Self { backend, config: OnceLock::new(), last_logged: Mutex::default() }
    }

    /// The error is the cause, for [`Self::log_failure`].
    pub async fn connect(&self, pod: SocketAddr) -> Result<TlsStream<TcpStream>, String> {
        let mode = self.backend.mode();
        let config = self.config.get_or_init(|| configure(mode).map(Arc::new)).clone()?;
        let sni = mode.tls.as_ref().and_then(|tls| tls.name.as_ref());
        // rustls sends no SNI for an address.
        let sni = sni.and_then(|name| ServerName::try_from(name.to_string()).ok());
        let sni = sni.unwrap_or(pod.ip().into());
        let connect = async {
            let address = (pod.ip().to_canonical(), pod.port());
            let stream = timeout(CONNECT_DEADLINE, TcpStream::connect(address)).await??;
            stream.set_nodelay(true)?;
            #[cfg(target_os = "linux")]
            rustix::net::sockopt::set_tcp_user_timeout(&stream, STALLED_WRITE_MS)?;
            Ok::<_, io::Error>(stream)
        };
        let stream = connect.await.map_err(|error| format!("cannot connect: {error}"))?;
        let handshake =
            timeout(HANDSHAKE_DEADLINE, TlsConnector::from(config).connect(sni, stream));
        let outcome = handshake.await.map_err(|_| "the handshake timed out")?;
        outcome.map_err(|error| describe(&error))
    }

    /// Writes at most one line for the backend in each [`LOG_INTERVAL`].
    pub fn log_failure(&self, pod: SocketAddr, cause: &str) {
        let mut last = self.last_logged.lock().unwrap_or_else(PoisonError::into_inner);
        if last.is_none_or(|last| last.elapsed() >= LOG_INTERVAL) {
            *last = Some(Instant::now());
            warn!(backend = %self.backend, %pod, "TLS to a pod under a BackendTLSPolicy failed: {cause}");
        }
    }
}

pub fn describe(error: &io::Error) -> String {
    match error.get_ref().and_then(|inner| inner.downcast_ref()) {
        Some(rustls::Error::InvalidCertificate(cause)) => match cause {
            CertificateError::UnknownIssuer | CertificateError::BadSignature => {
                "its certificate does not lead to a current authority of the policy".to_owned()
            }
            CertificateError::Other(cause) => cause.to_string(),
            _ => error.to_string(),
        },
        _ => error.to_string(),
    }
}

fn configure(mode: &BackendMode) -> Result<ClientConfig, String> {
    let tls = mode.tls.as_ref().ok_or("the backend has no TLS settings")?;
    let ca = tls.ca.as_ref().ok_or("the policy has no authorities")?;
    if ca.revocations_pem().is_some() {
        return Err("a revocation list cannot be combined with subjectAltNames".to_owned());
    }
    let provider = default_provider();
    let algorithms = provider.signature_verification_algorithms;
    let verifier = Verifier::new(ca, tls.alternative_names.clone(), algorithms);
    let builder = ClientConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .map_err(|error| error.to_string())?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let mut config = match &tls.client_certificate {
        None => builder.with_no_client_auth(),
        Some(certificate) => {
            let chain = CertificateDer::pem_slice_iter(certificate.chain_pem().as_bytes());
            // The parser's own error could quote a line of the key.
            let key = PrivateKeyDer::from_pem_slice(certificate.private_key_pem().as_bytes())
                .map_err(|_| "the client certificate's key cannot be read")?;
            builder
                .with_client_auth_cert(chain.flatten().collect(), key)
                .map_err(|error| format!("the client certificate cannot be used: {error}"))?
        }
    };
    // A resumed session would skip the checks, even after the certificate has expired.
    config.resumption = Resumption::disabled();
    if mode.protocol == Protocol::Http2 {
        config.alpn_protocols = vec![b"h2".to_vec()];
    }
    Ok(config)
}
