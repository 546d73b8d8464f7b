//! Sends copies of a request to the backends that a route of Gateway API mirrors to.

use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use hawser_haproxy::spoe::Hop;
use hawser_model::policy::{BackendMirror, Filters};
use hawser_model::{BackendId, Request};
use http::HeaderValue;
use http::header::{CONTENT_LENGTH, HOST};
use http_body_util::{BodyExt, Either, Full, Limited};
use tokio::time::timeout;

use crate::body_copy::BodyCopy;
use crate::budget::Share;
use crate::client::copied_headers;
use crate::exit;
use crate::limiter::{Limiter, Permit};
use crate::mirror::{DEADLINE, MAX_ANSWER_BYTES};

pub struct BackendMirrors {
    exit: PathBuf,
    tenants: Arc<Limiter>,
    memory: Arc<Limiter>,
}

/// The copies of one request, which lack only its body.
pub struct Copies {
    exit: PathBuf,
    heads: Vec<(http::Request<()>, Permit)>,
}

impl BackendMirrors {
    /// `tenants` bounds the copies that are under way, and `memory` the MiB of their bodies.
    pub fn new(exit: PathBuf, tenants: Arc<Limiter>, memory: Share) -> Self {
        Self { exit, tenants, memory: Arc::new(Limiter::of_share(memory, 0)) }
    }

    /// Draws the mirrors that get this request. Those beyond the tenant's share are left out.
    pub fn prepare(&self, filters: &Filters, request: &Request, tenant: &str) -> Copies {
        let heads = draw(filters).filter_map(|mirror| {
            Some((head(request, &mirror.backend)?, self.tenants.try_acquire(tenant)?))
        });
        Copies { exit: self.exit.clone(), heads: heads.collect() }
    }

    /// Sends the copies once the whole body has passed, so the real request never waits for them.
    pub fn after_body(&self, copies: Copies, tenant: &str) -> Option<BodyCopy> {
        let is_wanted = !copies.heads.is_empty();
        is_wanted.then(|| BodyCopy::new(self.memory.clone(), tenant, |body| copies.send(&body)))
    }
}

impl Copies {
    pub fn send(self, body: &Bytes) {
        for (head, permit) in self.heads {
            let (copy, exit) =
                (head.map(|()| Either::Left(Full::new(body.clone()))), self.exit.clone());
            tokio::spawn(timeout(DEADLINE, async move {
                let _permit = permit;
                let answer = exit::connect(&exit).await.ok()?.send_request(copy).await.ok()?;
                Limited::new(answer.into_body(), MAX_ANSWER_BYTES).collect().await.ok().map(drop)
            }));
        }
    }
}

/// The rules have already drawn against the largest share.
fn draw(filters: &Filters) -> impl Iterator<Item = &BackendMirror> {
    let largest = filters.mirrored_per_million().unwrap_or_default().max(1);
    filters.mirrors.iter().filter(move |mirror| fastrand::u32(..largest) < mirror.per_million)
}

fn head(request: &Request, backend: &BackendId) -> Option<http::Request<()>> {
    // The hop's header has the target, which hyper might refuse.
    let mut head = http::Request::builder().method(request.method.as_str()).body(()).ok()?;
    let headers = head.headers_mut();
    *headers = copied_headers(request.headers.iter());
    headers.insert(HOST, request.header("host").unwrap_or_default().try_into().ok()?);
    headers.insert(Hop::HEADER, Hop::to_backend(backend, &request.target).try_into().ok()?);
    // hyper gives a length to every body but an empty one.
    if request.header("content-length") == Some(b"0") {
        headers.insert(CONTENT_LENGTH, HeaderValue::from(0));
    }
    Some(head)
}

#[test]
fn each_mirror_is_drawn_in_proportion_to_the_largest() {
    let service = hawser_model::QualifiedName::new("shop", "copy").unwrap();
    let backend = BackendId::new(service, "80".parse().unwrap());
    let mirrors = [400_000, 100_000, 0]
        .map(|per_million| BackendMirror { backend: backend.clone(), per_million });
    let filters = Filters { mirrors: mirrors.into(), ..Filters::default() };
    fastrand::seed(1);
    let drawn = Vec::from_iter((0..4000).flat_map(|_| draw(&filters)));
    let count = |share| drawn.iter().filter(|mirror| mirror.per_million == share).count();
    assert_eq!((count(400_000), count(0)), (4000, 0));
    assert!(count(100_000).abs_diff(1000) < 120, "{}", count(100_000));
}
