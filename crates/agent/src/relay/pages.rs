//! Replaces an error with the page that its route has for it. HAProxy picks the pod.

use std::path::Path;

use bytes::Bytes;
use hawser_haproxy::RouteValue;
use hawser_haproxy::spoe::Hop;
use hawser_model::policy::AccessRule;
use hawser_model::script::{self, PageStatus, Run, Status};
use hawser_model::{BackendId, Route, Target};
use http::header::{
    ACCEPT, CONTENT_LENGTH, HOST, IF_MODIFIED_SINCE, IF_NONE_MATCH, RANGE, WWW_AUTHENTICATE,
};
use http::request::Parts;
use http::{HeaderName, HeaderValue, Method, Request};
use http_body_util::{BodyExt, Either, Full};

use super::answers::{self, Answer};
use crate::agent::{Agent, Routed};
use crate::client::{header_map, listed_headers};
use crate::exit;
use crate::external::sign_in;

/// A request that may have ended in an error.
pub struct Failed<'a> {
    pub head: Parts,
    /// `None` if it was too long to keep.
    pub body: Option<Bytes>,
    pub route: RouteValue<'a>,
    /// The response is the pod's, and not the proxy's.
    pub is_of_pod: bool,
    /// The request passed its route's checks.
    pub was_admitted: bool,
}

impl Failed<'_> {
    /// Returns the response for the client, with the run whose edits apply to it.
    pub async fn replace(
        self,
        routed: Routed,
        error: Answer,
        agent: &Agent,
        exit: &Path,
    ) -> Option<(Routed, Answer)> {
        let pages = routed.policy.error_pages.clone();
        let intercepts =
            pages.as_ref().is_some_and(|pages| pages.intercept) || routed.run.intercepts_errors();
        let status = Status::new(error.status().as_u16())
            .filter(|it| it.code() >= 300 && (intercepts || !self.is_of_pod));
        let Some(status) = status else { return Some((routed, error)) };
        let external = routed.policy.auth.as_ref().and_then(|auth| auth.external.as_ref());
        let signing_in = external
            .filter(|_| status == Status::UNAUTHORIZED)
            .and_then(|it| sign_in(it, &routed.run));

        let page = if let Some(redirect) = signing_in {
            Some(answers::from_script(redirect))
        } else if let Some((page_status, target)) = routed.run.error_page(status.code()) {
            let run = routed.run.clone();
            let page = agent
                .compute(routed.may_be_slow, self.route.namespace, move || {
                    Page::find(&run, page_status, target)
                })
                .await?;
            let client = routed.run.scope.request.client;
            let passed =
                routed.policy.auth.as_ref().filter(|_| self.was_admitted).map(|auth| auth.digest());
            self.fetch_page(page, |route| is_open(route, client, passed), status, page_status, exit)
                .await
        } else if let Some(pages) = pages.filter(|pages| pages.statuses.contains(&status)) {
            match &pages.backend {
                Some(backend) => {
                    self.ask_service(
                        backend,
                        &routed.run.scope.request.target.clone(),
                        status,
                        exit,
                    )
                    .await
                }
                None => Some(answers::bare(Status::NOT_FOUND)),
            }
        } else {
            None
        };
        let Some(mut page) = page else { return Some((routed, error)) };
        // Without it, a browser would not ask for the password.
        for challenge in error.headers().get_all(WWW_AUTHENTICATE) {
            page.headers_mut().append(WWW_AUTHENTICATE, challenge.clone());
        }
        Some((routed, page))
    }

    async fn fetch_page(
        mut self,
        page: Option<Page>,
        is_open: impl Fn(&Route) -> bool,
        error: Status,
        status: PageStatus,
        exit: &Path,
    ) -> Option<Answer> {
        let (mut response, edits) = match page? {
            Page::Redirect(answer) => return Some(answers::from_script(answer)),
            Page::Route(route, effects) => {
                let response = match effects.answer {
                    Some(answer) => answers::from_script(answer),
                    None if !is_open(&route) => return None,
                    None => {
                        let mut edited = hawser_model::Response {
                            headers: listed_headers(&self.head.headers),
                            ..Default::default()
                        };
                        edited.apply(effects.request);
                        self.head.headers = header_map(edited.headers.iter());
                        if self.head.method != Method::HEAD {
                            (self.head.method, self.body) = (Method::GET, None);
                        }
                        self.send(route.backend()?, effects.target.as_ref()?.as_bytes(), exit)
                            .await?
                    }
                };
                (response, effects.response)
            }
        };
        // The route's other edits are those of the request's own route, which HAProxy applies.
        let media_type = edits.set.into_iter().find(|(name, _)| name.as_str() == "content-type");
        response.headers_mut().extend(
            media_type
                .and_then(|(_, value)| Some((http::header::CONTENT_TYPE, value.try_into().ok()?))),
        );
        match status {
            // A page that redirects, or fails itself, keeps its own status.
            _ if !response.status().is_success() => {}
            PageStatus::OfPage => {}
            PageStatus::OfError => answers::set_status(&mut response, error),
            PageStatus::Fixed(status) => answers::set_status(&mut response, status),
        }
        Some(response)
    }

    /// Asks the service of `custom-http-errors`, as `templates/parts/policy/error-pages.tera` does.
    async fn ask_service(
        mut self,
        backend: &BackendId,
        original: &[u8],
        status: Status,
        exit: &Path,
    ) -> Option<Answer> {
        let (route, headers) = (self.route, &mut self.head.headers);
        let accepted = Vec::from_iter(headers.get_all(ACCEPT).iter().map(HeaderValue::as_bytes))
            .join(&b", "[..]);
        let host =
            headers.get("x-forwarded-host").map(HeaderValue::as_bytes).unwrap_or_default().to_vec();
        for (name, value) in [
            (HOST.as_str(), host.as_slice()),
            ("x-code", status.to_string().as_bytes()),
            ("x-format", &accepted),
            ("x-original-uri", original),
            ("x-namespace", route.namespace.as_bytes()),
            ("x-ingress-name", route.name.as_bytes()),
            ("x-service-name", route.service.as_bytes()),
            ("x-service-port", route.port.as_bytes()),
        ] {
            headers.remove(name);
            if !value.is_empty() {
                headers.insert(HeaderName::try_from(name).ok()?, value.try_into().ok()?);
            }
        }
        let query =
            original.iter().position(|byte| *byte == b'?').and_then(|at| original.get(at..));
        self.send(backend, &[b"/", query.unwrap_or_default()].concat(), exit).await
    }

    async fn send(self, backend: &BackendId, target: &[u8], exit: &Path) -> Option<Answer> {
        let Self { mut head, body, .. } = self;
        // These were meant for what failed, and would get a part of the page or none.
        for name in [CONTENT_LENGTH, RANGE, IF_NONE_MATCH, IF_MODIFIED_SINCE] {
            head.headers.remove(name);
        }
        head.headers.insert(Hop::HEADER, Hop::to_backend(backend, target).try_into().ok()?);
        let request = Request::from_parts(head, Either::Left(Full::new(body.unwrap_or_default())));
        let response = exit::connect(exit).await.ok()?.send_request(request).await.ok()?;
        Some(response.map(BodyExt::boxed))
    }
}

enum Page {
    Redirect(script::Answer),
    Route(Route, Box<script::Effects>),
}

impl Page {
    fn find(run: &Run, status: PageStatus, target: String) -> Option<Self> {
        if !target.starts_with(['/', '@']) {
            return Some(Self::Redirect(script::Answer::redirect(status.of_redirect(), target)));
        }
        let run = run.continued_at(&target)?;
        Some(Self::Route(run.route()?.clone(), Box::new(run.effects())))
    }
}

/// Whether the page's route would admit the client without a further check. `passed` is the auth that
/// the request has passed already.
fn is_open(route: &Route, client: std::net::IpAddr, passed: Option<hawser_model::Digest>) -> bool {
    let admits = |policy: &hawser_model::Policy| {
        let is_denied =
            policy.access.as_ref().is_some_and(|it| it.rule_for(client) == Some(AccessRule::Deny));
        !is_denied
            && policy.auth.as_ref().is_none_or(|auth| {
                auth.external.is_none() && !auth.satisfy_any && Some(auth.digest()) == passed
            })
    };
    route.target != Target::Closed && route.policy.as_deref().is_none_or(admits)
}
