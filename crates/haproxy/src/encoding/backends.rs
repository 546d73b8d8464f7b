use hawser_model::{BackendId, Balance, Model, Protocol, QualifiedName, Retry, RetryOn};

pub const NOT_FOUND: &str = "hawser-not-found";
pub const CLOSED: &str = "hawser-closed";
pub const INVALID: &str = "hawser-invalid";
pub const HEALTH: &str = "hawser-health";

/// `NAMESPACE_SERVICE_PORT`, and then the digest of the mode unless that is plain. No name holds a
/// `_`.
pub fn name(id: &BackendId) -> String {
    let variant = id.variant().map(|digest| format!("_{digest}")).unwrap_or_default();
    // The rules treat gRPC apart, and give it a scheme by its TLS. No Service's name has capitals.
    let http2 = match id.mode().protocol {
        Protocol::Http2 if id.mode().tls.is_some() => "_H2",
        Protocol::Http2 => "_H2C",
        Protocol::Http1 | Protocol::Tcp { .. } | Protocol::Udp => "",
    };
    // The rules give the affinity cookie only to a backend that will take it out again.
    let sticky = match id.mode().balance {
        Balance::Cookie => "_sticky",
        Balance::SharedCookie => "_shared_sticky",
        Balance::RoundRobin | Balance::LeastBusy | Balance::Hash => "",
    };
    format!("{}_{}_{}{variant}{http2}{sticky}", id.service.namespace, id.service.name, id.port)
}

/// The `defaults` section that the backend takes its behaviour from.
pub fn profile(id: &BackendId) -> String {
    match id.mode().protocol {
        Protocol::Tcp { .. } | Protocol::Udp => "tcp".to_owned(),
        Protocol::Http1 | Protocol::Http2 => http_profile(id.mode().balance, id.mode().retry),
    }
}

pub fn http_profile(balance: Balance, retry: Retry) -> String {
    if (balance, retry) == (Balance::RoundRobin, Retry::DEFAULT) {
        return "http".to_owned();
    }
    format!("http-{balance:?}-{:?}-{}", retry.on(), retry.tries()).replace(['(', ')'], "")
}

pub fn retry_on(on: RetryOn) -> String {
    let more = match on {
        RetryOn::NoConnection => String::new(),
        RetryOn::NoResponse => " response-timeout".to_owned(),
        RetryOn::BadResponse => " junk-response response-timeout".to_owned(),
        RetryOn::GatewayError => " junk-response response-timeout 502 503 504".to_owned(),
        RetryOn::ServerError => " junk-response response-timeout 500 502 503 504".to_owned(),
        RetryOn::Statuses(bits) => {
            let listed = Retry::STATUSES.iter().enumerate().filter(|(at, _)| bits >> at & 1 == 1);
            let statuses = String::from_iter(listed.map(|(_, status)| format!(" {status}")));
            format!(" response-timeout{statuses}")
        }
    };
    format!("conn-failure empty-response{more}")
}

/// The Service and port in a [`name`].
pub fn service_and_port(name: &str) -> Option<(&str, &str)> {
    let mut parts = name.split('_').skip(1);
    Some((parts.next()?, parts.next()?))
}

/// The model's backend of this [`name`].
pub fn find<'a>(model: &'a Model, wanted: &str) -> Option<&'a BackendId> {
    let (service, port) = service_and_port(wanted)?;
    let namespace = wanted.split('_').next()?.parse().ok()?;
    let plain = BackendId::new(
        QualifiedName { namespace, name: service.parse().ok()? },
        port.parse().ok()?,
    );
    let modes = model.backends.range(&plain..).map(|(id, _)| id);
    modes.take_while(|id| id.plain() == plain).find(|id| name(id) == wanted)
}
