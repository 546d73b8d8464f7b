//! The settings under which HTTP/3 is neither served nor advertised, though it was asked for.

use hawser_model::{Settings, TlsVersion};
use tracing::warn;

use crate::options::{GatewayOptions, Options};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Http3Obstacle {
    /// QUIC carries no PROXY header, so source ranges would judge the load balancer's address.
    #[error("QUIC cannot carry the PROXY header; turn off {switch}")]
    ProxyProtocol { switch: &'static str },
    #[error("QUIC needs TLS 1.3; add TLSv1.3 to ssl-protocols")]
    NoTls13,
}

impl Http3Obstacle {
    pub fn on_ingress(settings: &Settings) -> Option<Self> {
        Self::find(settings.proxy_protocol.is_some(), "use-proxy-protocol", settings)
    }

    pub fn on_gateways(options: GatewayOptions, settings: &Settings) -> Option<Self> {
        Self::find(options.proxy_protocol, "--gateway-proxy-protocol", settings)
    }

    fn find(has_proxy_protocol: bool, switch: &'static str, settings: &Settings) -> Option<Self> {
        let (_, newest) = settings.tls.versions;
        if has_proxy_protocol {
            Some(Self::ProxyProtocol { switch })
        } else {
            (newest < TlsVersion::V1_3).then_some(Self::NoTls13)
        }
    }
}

pub fn warn_of_obstacles(options: &Options, settings: &Settings) {
    if !options.http3 {
        return;
    }
    if let Some(obstacle) = Http3Obstacle::on_ingress(settings) {
        warn!("--enable-http3 has no effect on the HTTPS port, as {obstacle}");
    }
    if let Some(obstacle) = options.gateway.and_then(|it| Http3Obstacle::on_gateways(it, settings))
    {
        warn!("--enable-http3 has no effect on the Gateways' ports, as {obstacle}");
    }
}
