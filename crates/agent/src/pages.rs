//! Fetches the page that replaces an application's error. HAProxy picks the pod.

use std::path::PathBuf;
use std::time::Duration;

use hawser_haproxy::RouteValue;
use hawser_haproxy::spoe::{Argument, Hop, Message};
use hawser_model::HeaderName;
use hawser_model::policy::ErrorPages;
use hawser_model::script::{Effects, Status};
use http_body_util::{BodyExt, Limited};
use hyper_util::rt::TokioIo;
use tokio::net::UnixStream;
use tokio::time::timeout;

use crate::budget::Share;
use crate::limiter::Limiter;

const MAX_PER_TENANT: usize = 64;
const MAX_WAITING: usize = 1024;
const DEADLINE: Duration = Duration::from_secs(10);
/// A page must fit one of HAProxy's buffers.
const MAX_PAGE_BYTES: usize = 32 << 10;

pub struct Pages {
    exit: PathBuf,
    tenants: Limiter,
}

impl Pages {
    pub fn new(exit: PathBuf, share: Share) -> Self {
        Self { exit, tenants: Limiter::of_share(share.at_most(MAX_PER_TENANT), MAX_WAITING) }
    }

    /// `None` leaves the application's own response in place.
    pub async fn fetch(
        &self,
        pages: &ErrorPages,
        route: &RouteValue<'_>,
        message: &Message,
    ) -> Option<Effects> {
        let Some(backend) = &pages.backend else {
            let mut effects = Effects::answering(Status::NOT_FOUND);
            effects.answer.as_mut()?.body =
                Some(b"<html><body><h1>404</h1></body></html>\n".into());
            return Some(effects);
        };

        let mut request = http::Request::get("/").header(Hop::HEADER, Hop::to_backend(backend));
        for (name, argument) in [
            ("host", Argument::Host),
            ("x-code", Argument::Status),
            ("x-format", Argument::Format),
            ("x-original-uri", Argument::Target),
            ("x-request-id", Argument::RequestId),
        ] {
            request = request.header(name, message.argument(argument));
        }
        for (name, value) in [
            ("x-namespace", route.namespace),
            ("x-ingress-name", route.name),
            ("x-service-name", route.service),
            ("x-service-port", route.port),
        ] {
            request = request.header(name, value);
        }
        let _permit = self.tenants.acquire(route.namespace).await?;
        timeout(DEADLINE, self.exchange(request.body(String::new()).ok()?)).await.ok()?
    }

    async fn exchange(&self, request: http::Request<String>) -> Option<Effects> {
        let stream = TokioIo::new(UnixStream::connect(&self.exit).await.ok()?);
        let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await.ok()?;
        tokio::spawn(connection);
        let (head, body) = sender.send_request(request).await.ok()?.into_parts();
        let mut effects = Effects::answering(Status::new(head.status.as_u16())?);
        effects.answer.as_mut()?.body =
            Some(Limited::new(body, MAX_PAGE_BYTES).collect().await.ok()?.to_bytes().into());
        for (name, value) in head
            .headers
            .iter()
            .filter(|(name, _)| *name != http::header::SERVER && *name != Hop::REPORT_HEADER)
        {
            if let Ok(name) = name.as_str().parse::<HeaderName>() {
                effects.response.put(&name, value.as_bytes().into());
            }
        }
        Some(effects)
    }
}
