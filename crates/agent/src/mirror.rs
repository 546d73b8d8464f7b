//! Sends a copy of a request somewhere, and forgets about it.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;

use hawser_model::policy::Mirror;
use hawser_model::script::Scope;
use http::{Uri, header};
use http_body_util::{BodyExt, Full, Limited};
use tokio::time::timeout;

use crate::budget::Share;
use crate::client::{Clients, copied_headers};
use crate::limiter::Limiter;

pub const DEADLINE: Duration = Duration::from_secs(10);
/// Copies beyond these are dropped, and never wait.
const MAX_PER_TENANT: usize = 128;
/// An answer's body is read only so that its connection can be used again.
pub const MAX_ANSWER_BYTES: usize = 64 << 10;

pub struct Mirrors {
    clients: Clients,
    /// Mirrors to backends count against the same shares.
    pub tenants: Arc<Limiter>,
}

impl Mirrors {
    pub fn new(clients: Clients, share: Share) -> Self {
        Self { clients, tenants: Arc::new(Limiter::of_share(share.at_most(MAX_PER_TENANT), 0)) }
    }

    /// Nothing is sent when the mirror is behind.
    pub fn send(&self, mirror: &Mirror, scope: &Scope, body: Bytes, tenant: &str) -> Option<()> {
        let request = &scope.request;
        let url: Uri = mirror.url.url(scope).parse().ok()?;
        let host = mirror.host.as_ref().map_or(url.host()?.into(), |host| host.header(scope));
        let mut copy = http::Request::builder()
            .method(request.method.as_str())
            .uri(url)
            .body(Full::new(body))
            .ok()?;
        *copy.headers_mut() = copied_headers(request.client_headers());
        copy.headers_mut().insert(header::HOST, host.try_into().ok()?);
        let (permit, answer) =
            (self.tenants.try_acquire(tenant)?, self.clients.get(mirror.allow_local).request(copy));
        tokio::spawn(timeout(DEADLINE, async move {
            let _permit = permit;
            Limited::new(answer.await.ok()?.into_body(), MAX_ANSWER_BYTES)
                .collect()
                .await
                .ok()
                .map(drop)
        }));
        Some(())
    }
}
