//! What happens to one request, and why. A property test holds this against HAProxy.

mod walk;

use std::fmt;
use std::net::{IpAddr, Ipv4Addr};
use std::time::SystemTime;

use anyhow::{Context, Result};
use hawser_model::{CertificateId, Host, HostName, Model, QualifiedName, Request};
use hawser_translate::{Reason, Translator};
use serde::{Deserialize, Serialize};

use walk::Walk;

/// Carries a [`Question`] to a running replica.
pub const QUESTION_HEADER: &str = "x-hawser-question";

#[derive(Clone, Serialize, Deserialize)]
pub struct Question {
    pub url: String,
    pub method: String,
    pub headers: Vec<String>,
    pub client: Option<IpAddr>,
}

/// Scripts read these names, so they never change.
#[derive(Default, Serialize, Deserialize)]
pub struct Explanation {
    pub url: String,
    /// What the proxy answers itself. `None` if a pod does.
    pub status: Option<u16>,
    pub why: String,
    pub location: Option<String>,
    /// The winner, as `namespace/name`.
    pub ingress: Option<String>,
    pub host: Option<String>,
    pub rule: Option<String>,
    pub lost: Vec<Loser>,
    pub certificate: Option<ServedCertificate>,
    pub policies: Vec<AppliedPolicy>,
    /// The path and query that the pod gets.
    pub path: Option<String>,
    pub backend: Option<String>,
    /// `None` where the input does not list them.
    pub endpoints: Option<Vec<String>>,
    pub problems: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Loser {
    pub ingress: String,
    pub rule: String,
    pub why: String,
}

#[derive(Serialize, Deserialize)]
pub struct ServedCertificate {
    /// `None` for the default certificate.
    pub secret: Option<String>,
    pub names: Vec<String>,
    /// `None` where the input does not hold it.
    pub expires: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct AppliedPolicy {
    pub name: String,
    pub effect: String,
}

impl Question {
    /// As the proxy's rules see it. The path keeps its bytes, which a URL parser would tidy.
    pub fn request(&self) -> Result<Request> {
        let (scheme, rest) = self.url.split_once("://").unwrap_or(("http", &self.url));
        let rest = rest.split('#').next().unwrap_or_default();
        let (authority, target) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let scheme = scheme.to_ascii_lowercase();
        let tls = Some(scheme == "https")
            .filter(|tls| !authority.is_empty() && (*tls || scheme == "http"));
        let tls = tls.with_context(|| {
            format!("{:?} is no URL; write one such as https://shop.example.com/cart", self.url)
        })?;
        let target = if target.starts_with('/') { target.to_owned() } else { format!("/{target}") };
        let mut request =
            Request::get(self.client.unwrap_or(Ipv4Addr::UNSPECIFIED.into()), target.as_bytes());
        for line in &self.headers {
            let (name, value) = line
                .split_once(':')
                .with_context(|| format!("{line:?} is no header; write 'Name: value'"))?;
            request.headers.push((name.trim().to_ascii_lowercase(), value.trim().into()));
        }
        let claimed_scheme = request.header("x-forwarded-proto").unwrap_or_default().to_vec();
        let port = if tls { "443" } else { "80" };
        request.headers.splice(
            ..0,
            [
                ("x-forwarded-proto".to_owned(), scheme.into()),
                ("x-forwarded-port".to_owned(), port.into()),
            ],
        );
        request.headers.push(("host".to_owned(), authority.into()));
        request.headers.insert(
            0,
            ("x-forwarded-host".to_owned(), request.header("host").unwrap_or_default().to_vec()),
        );
        Ok(Request {
            method: self.method.clone(),
            tls,
            claimed_scheme,
            time: SystemTime::now(),
            ..request
        })
    }
}

pub fn explain(
    model: &Model,
    translator: &Translator,
    question: &Question,
    mut request: Request,
    knows_endpoints: &dyn Fn(&QualifiedName) -> bool,
) -> Explanation {
    if model.settings.forwarding.believe_origin {
        believe_scheme(&mut request);
    }
    let out = Explanation { url: question.url.clone(), ..Explanation::default() };
    let mut walk =
        Walk { model, request, has_client: question.client.is_some(), knows_endpoints, out };
    walk.run();
    let Walk { mut out, request, .. } = walk;
    if let Some((name, host)) = model.host_for(&request.host()).filter(|_| request.tls) {
        out.certificate =
            host.passthrough.is_none().then(|| certificate(model, name, host)).flatten();
    }
    let taken = out
        .rule
        .as_ref()
        .zip(out.host.as_ref())
        .map(|(rule, host)| format!("{rule} of host {host} "));
    for problem in translator.problems() {
        let Some((_, key, _)) = problem.subject.object() else { continue };
        if out.ingress == Some(key.to_string()) {
            out.problems.push(format!("{}: {}", problem.field, problem.message));
        } else if problem.reason == Reason::Conflict
            && taken.as_ref().is_some_and(|it| problem.message.starts_with(it))
        {
            out.lost.push(Loser {
                ingress: key.to_string(),
                rule: out.rule.clone().unwrap_or_default(),
                why: "the winner is older".to_owned(),
            });
        }
    }
    out
}

/// The question's `X-Forwarded-Proto` is taken to come from a trusted proxy.
fn believe_scheme(request: &mut Request) {
    let claimed = request.claimed_scheme.to_ascii_lowercase();
    let ours = request.headers.iter_mut().find(|(name, _)| name == "x-forwarded-proto");
    if let (Some((_, scheme)), b"http" | b"https") = (ours, claimed.as_slice()) {
        *scheme = claimed;
    }
}

fn certificate(model: &Model, name: &HostName, host: &Host) -> Option<ServedCertificate> {
    let own = |host: &Host| host.certificate.clone();
    let id = own(host)
        .or_else(|| own(model.hosts.get(&name.wildcard()?)?))
        .unwrap_or(CertificateId::Default);
    let certificate = model.certificates.get(&id)?;
    let secret = if let CertificateId::Named(key) = &id { Some(key.to_string()) } else { None };
    // A Secret that is taken on trust has a stand-in, which covers nothing.
    let known = Some(certificate).filter(|it| secret.is_none() || it.covers(name));
    Some(ServedCertificate {
        secret,
        names: known.iter().flat_map(|it| it.names()).map(ToString::to_string).collect(),
        expires: known
            .and_then(|it| jiff::Timestamp::from_second(it.expires()).ok())
            .map(|time| time.to_string()),
    })
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = vec![("Request", self.url.clone())];
        rows.push((
            "Outcome",
            self.status.map_or(self.why.clone(), |status| format!("{status}: {}", self.why)),
        ));
        rows.extend(self.location.clone().map(|location| ("Location", location)));
        rows.extend(self.ingress.clone().map(|ingress| ("Ingress", ingress)));
        rows.extend(
            self.rule
                .as_ref()
                .zip(self.host.as_ref())
                .map(|(rule, host)| ("Rule", format!("{rule} of host {host}"))),
        );
        rows.extend(
            self.lost
                .iter()
                .map(|it| ("Lost", format!("{} of {}: {}", it.rule, it.ingress, it.why))),
        );
        rows.extend(self.certificate.iter().map(|it| {
            let source = it
                .secret
                .as_ref()
                .map_or("the default one".to_owned(), |secret| format!("Secret {secret}"));
            let detail = it
                .expires
                .as_ref()
                .map(|expires| format!("for {}, expires {expires}", it.names.join(", ")));
            (
                "Certificate",
                format!("{source}, {}", detail.unwrap_or("which is not in the input".to_owned())),
            )
        }));
        rows.extend(
            self.policies.iter().map(|it| ("Policy", format!("{}: {}", it.name, it.effect))),
        );
        rows.extend(self.path.clone().map(|path| ("Path", path)));
        rows.extend(self.backend.clone().map(|backend| ("Backend", backend)));
        let endpoints = self
            .endpoints
            .as_ref()
            .map(|all| if all.is_empty() { "none".to_owned() } else { all.join(", ") });
        rows.extend(
            self.backend
                .as_ref()
                .map(|_| ("Endpoints", endpoints.unwrap_or("not in the input".to_owned()))),
        );
        rows.extend(self.problems.iter().map(|problem| ("Problem", problem.clone())));
        rows.iter().try_for_each(|(label, text)| writeln!(f, "{label:<12} {text}"))
    }
}
