use std::net::SocketAddr;

use anyhow::Result;
use hawser_model::evaluation::{Evaluation, Known, Outcome, evaluate_in};
use hawser_model::{
    BackendId, Candidate, CertificateId, Host, HostId, HostName, Model, PathMatch, QualifiedName,
    Request, Route, Rule, Target, UrlPath,
};
use hawser_translate::{Effect, Kind, Ownership, Translator};

use super::output::{Explanation, Loser, ServedCertificate};
use super::question::Question;
use super::{entrance, gateway, wording};

/// `knows_endpoints` says whether the input lists a Service's endpoints at all, and `ejected` which
/// of them the proxy has left out.
pub fn explain(
    model: &Model,
    translator: &Translator,
    question: &Question,
    request: Request,
    knows_endpoints: &dyn Fn(&QualifiedName) -> bool,
    ejected: &dyn Fn(&BackendId) -> Vec<SocketAddr>,
) -> Result<Explanation> {
    let known =
        Known { client: question.client.is_some(), endpoints: &|id| knows_endpoints(&id.service) };
    let entrance = entrance::choose(model, translator, question.gateway.as_deref(), &request)?;
    let evaluation = evaluate_in(model, entrance.table(), &request, &known);
    let Evaluation { host: host_id, candidates, steps, backend, outcome } = &evaluation;
    let host = host_id.and_then(|id| model.hosts.get(id));
    let winner = candidates.first();
    let route = match outcome {
        Outcome::PassedThrough => {
            host.zip(*backend).and_then(|(host, backend)| route_to(host, backend))
        }
        _ => winner.map(|winner| winner.route),
    };
    let mut explanation = Explanation {
        url: question.url.clone(),
        why: wording::outcome(&evaluation),
        ingress: route.and_then(origin),
        host: host_id.map(|id| id.name.to_string()),
        rule: winner.map(|winner| winner.rule.to_string()),
        lost: outranked(candidates),
        policies: steps.iter().map(wording::step).collect(),
        backend: backend.map(ToString::to_string),
        endpoints: backend.and_then(|id| endpoints(model, id, &known)),
        remote: backend.map(|id| remote(model, id)).unwrap_or_default(),
        ejected: backend.iter().flat_map(|id| ejected(id)).map(|it| it.to_string()).collect(),
        ..Explanation::default()
    };
    match outcome {
        Outcome::Forwarded { target } => explanation.path = Some(target.clone()),
        Outcome::PassedThrough => {}
        Outcome::Answered(answered) => {
            explanation.status = Some(answered.status.code());
            explanation.location = answered.location.clone();
        }
    }
    if request.tls && *outcome != Outcome::PassedThrough {
        explanation.certificate = host_id.and_then(|id| certificate(model, id));
    }
    gateway::complete(
        &mut explanation,
        (model, translator),
        &entrance,
        (&request, &evaluation),
        route,
    );
    let is_routed = host_id.is_some_and(|id| !id.name.is_catch_all())
        && route.is_some_and(|route| route.target != Target::NotFound);
    if !is_routed && let Ok(name) = request.host().parse() {
        explanation.why.extend(unserved(translator, &name).map(|why| format!("; {why}")));
    }
    for problem in translator.problems() {
        let Some(key) = problem.subject.key_if(Kind::Ingress) else { continue };
        if explanation.ingress == Some(key.to_string()) {
            explanation.problems.push(format!("{}: {}", problem.field, problem.message));
        } else if let Effect::LostPath { host, path } = &problem.effect
            && explanation.ingress.is_some()
            && host_id.is_some_and(|id| id.name == *host)
            && let Some(winner) = winner.filter(|winner| holds_path(winner, path))
        {
            let why = "the winner is older".to_owned();
            explanation.lost.push(Loser {
                ingress: key.to_string(),
                route: None,
                rule: winner.rule.to_string(),
                why,
            });
        }
    }
    Ok(explanation)
}

/// Says of the first few Ingresses that have this host and are not served why they are not.
fn unserved(translator: &Translator, name: &HostName) -> impl Iterator<Item = String> {
    const MAX_NAMED: usize = 3;
    let is_wanted = move |host: &HostName| host == name || Some(host) == name.wildcard().as_ref();
    let others = translator.other_ingresses().filter(move |(it, _)| it.hosts().any(is_wanted));
    others.take(MAX_NAMED).map(|(ingress, ownership)| {
        let why = match (ownership, ingress.class()) {
            (Ownership::Unwatched, _) => {
                "its namespace does not match --watch-namespace-selector".to_owned()
            }
            (Ownership::CatchAll, _) => {
                "its spec.defaultBackend is refused by --disable-catch-all".to_owned()
            }
            (_, Some(class)) => {
                format!("its class {class:?} is not served here (see --ingress-class)")
            }
            (_, None) => "it has no class (see --watch-ingress-without-class)".to_owned(),
        };
        format!("Ingress {} names this host, but {why}", ingress.key())
    })
}

fn origin(route: &Route) -> Option<String> {
    route
        .origin
        .as_ref()
        .filter(|origin| origin.gateway.is_none())
        .map(|origin| origin.name.to_string())
}

/// The route whose Service a host's TLS connections are passed to.
fn route_to<'a>(host: &'a Host, backend: &BackendId) -> Option<&'a Route> {
    host.all_routes().find(|route| route.backend().is_some_and(|id| id.plain() == backend.plain()))
}

/// Whether this is the rule to which other rules for `path` have lost.
fn holds_path(winner: &Candidate, path: &PathMatch) -> bool {
    match winner.rule {
        Rule::Path(own) => own == path,
        Rule::Pattern(_) => PathMatch::prefix(winner.route.label.clone()).path() == path.path(),
    }
}

/// The other Ingresses' rules that match too, each once.
fn outranked(candidates: &[Candidate]) -> Vec<Loser> {
    let Some((winner, others)) = candidates.split_first() else { return Vec::new() };
    let (mut seen, mut losers) = (vec![winner.route], Vec::new());
    for other in others {
        // Every host has a route for unmatched paths, which nobody wrote.
        let is_filler =
            other.route.target == Target::NotFound && other.route.label == UrlPath::root();
        if let Some(ingress) = origin(other.route)
            && !is_filler
            && !seen.contains(&other.route)
        {
            seen.push(other.route);
            let why = "it matches too, and ranks lower".to_owned();
            losers.push(Loser { ingress, route: None, rule: other.rule.to_string(), why });
        }
    }
    losers
}

fn endpoints(model: &Model, id: &BackendId, known: &Known) -> Option<Vec<String>> {
    let servers = model.backends.get(id)?.servers();
    let is_known = !servers.is_empty() || (known.endpoints)(id);
    is_known.then(|| servers.iter().map(ToString::to_string).collect())
}

fn remote(model: &Model, id: &BackendId) -> Vec<String> {
    let Some(backend) = model.backends.get(id) else { return Vec::new() };
    backend.servers().iter().filter(|it| backend.is_remote(it)).map(ToString::to_string).collect()
}

fn certificate(model: &Model, host: &HostId) -> Option<ServedCertificate> {
    let own = |host: &HostId| model.hosts.get(host)?.certificate.clone();
    let id = own(host).or_else(|| own(&host.wildcard()?)).unwrap_or(CertificateId::Default);
    let certificate = model.certificates.get(&id)?;
    let secret = match &id {
        CertificateId::Named(key) => Some(key.to_string()),
        CertificateId::Default => None,
    };
    // A Secret that is not in the input has a placeholder certificate, which covers no host.
    let known = Some(certificate).filter(|found| secret.is_none() || found.covers(&host.name));
    let expires = known.and_then(|found| jiff::Timestamp::from_second(found.expires()).ok());
    Some(ServedCertificate {
        secret,
        names: known.iter().flat_map(|found| found.names()).map(ToString::to_string).collect(),
        expires: expires.map(|time| time.to_string()),
    })
}
