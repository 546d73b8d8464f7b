//! What an explanation says about Gateways and their routes.

use hawser_model::evaluation::{Cause, Evaluation, Outcome};
use hawser_model::{
    Candidate, Condition, Expected, Host, HostTable, Model, Origin, OriginKind, Request, Route,
    Target, UrlPath,
};
use hawser_translate::gateway::ServedPort;
use hawser_translate::{Kind, Translator};

use super::entrance::Entrance;
use super::output::{Explanation, GatewayRoute, Loser, ServedCertificate};

/// Completes an explanation that so far knows only of Ingresses. `route` is the winner.
pub fn complete(
    explanation: &mut Explanation,
    (model, translator): (&Model, &Translator),
    entrance: &Entrance,
    (request, evaluation): (&Request, &Evaluation),
    route: Option<&Route>,
) {
    let host = evaluation.host.and_then(|id| model.hosts.get(id));
    let origin = route.and_then(|route| route.origin.as_ref());
    explanation.route = origin.and_then(GatewayRoute::of);
    explanation.other_gateways = entrance.others.iter().map(ToString::to_string).collect();
    if let Some(port) = &entrance.port {
        explanation.entrance = Some(format!("{}:{}", port.gateway, port.port.number));
        if port.hosts != HostTable::Ingress && explanation.certificate.is_some() {
            let placeholder = translator.options().self_signed.chain_pem();
            explanation.certificate = host.and_then(|it| certificate(model, port, it, placeholder));
        }
    }
    if entrance.table() != HostTable::Ingress || host.is_some_and(|host| host.listener.is_some()) {
        explanation.why = why(evaluation, origin).unwrap_or(explanation.why.clone());
        explanation.rule = host.and_then(|host| rule(host, evaluation.candidates.first()?));
        explanation.lost = outranked(&evaluation.candidates, request);
    }
    for problem in translator.problems() {
        let Some(object) = problem.subject.object() else { continue };
        let is_of_route = origin.is_some_and(|it| {
            it.gateway.is_some() && it.kind.name() == object.kind.name() && it.name == object.key
        });
        let gateway = origin.and_then(|it| it.gateway.as_deref());
        let gateway = gateway.or(entrance.port.as_ref().map(|port| port.gateway));
        if is_of_route {
            explanation.problems.push(format!("{}: {}", problem.field, problem.message));
        } else if object.kind == Kind::Gateway && gateway == Some(&object.key) {
            explanation.problems.push(problem.to_string());
        }
    }
}

/// The words for the outcomes whose usual ones speak of Ingresses or of passthrough.
fn why(evaluation: &Evaluation, origin: Option<&Origin>) -> Option<String> {
    let text = match (&evaluation.outcome, evaluation.backend) {
        (Outcome::Answered(it), _) if it.cause == Cause::NoHosts => "no listener has this host",
        (Outcome::Answered(it), _) if it.cause == Cause::NoBackend => {
            "no rule of the listener's routes matches"
        }
        (Outcome::PassedThrough, None) => {
            "the connection is closed, as no route has a backend for it"
        }
        (Outcome::PassedThrough, Some(backend)) if origin?.kind == OriginKind::TcpRoute => {
            return Some(format!("the connection is forwarded to Service {backend}"));
        }
        _ => return None,
    };
    Some(text.to_owned())
}

/// The match as its route wrote it. The proxy's own key may be a longer path that inherits it.
fn rule(host: &Host, winner: &Candidate) -> Option<String> {
    winner.route.origin.as_ref()?;
    let choices = host.routes.iter().filter_map(|(_, route)| match &route.target {
        Target::Choice(choice) => Some(&choice.options),
        _ => None,
    });
    let is_winner =
        |route: &Route| route.with_alternatives().any(|it| std::ptr::eq(it, winner.route));
    let chosen = choices.flatten().find(|(_, route)| is_winner(route));
    let conditions =
        chosen.into_iter().flat_map(|(conditions, _)| conditions).filter_map(condition);
    let path = format!("path {:?}", winner.route.label.as_str());
    Some(Vec::from_iter([path].into_iter().chain(conditions)).join(", "))
}

fn condition(condition: &Condition) -> Option<String> {
    let value = |expected: &Expected| match expected {
        Expected::Exactly(text) => format!("is {text:?}"),
        Expected::Matching(pattern) => format!("matches {:?}", pattern.source()),
    };
    match condition {
        Condition::Method(method) => Some(format!("method {method}")),
        Condition::Header(name, expected) => Some(format!("header {name} {}", value(expected))),
        Condition::Query(name, expected) => Some(format!("parameter {name} {}", value(expected))),
        Condition::Path(pattern) => Some(format!("path matches {:?}", pattern.source())),
        Condition::Tls(_) => None,
    }
}

/// The rules of shorter paths that would have taken the request, each once.
fn outranked(candidates: &[Candidate], request: &Request) -> Vec<Loser> {
    let routes = candidates.iter().filter_map(|candidate| match &candidate.route.target {
        Target::Choice(choice) => choice.choose(request).ok().flatten(),
        _ => Some(candidate.route),
    });
    let mut rules = Vec::from_iter(routes.map(|route| (&route.origin, &route.label)));
    rules.dedup();
    let loser = |(origin, label): (&Option<Origin>, &UrlPath)| {
        Some(Loser {
            ingress: String::new(),
            route: Some(GatewayRoute::of(origin.as_ref()?)?),
            rule: format!("path {:?}", label.as_str()),
            why: "it matches too, and ranks lower".to_owned(),
        })
    };
    rules.into_iter().skip(1).filter_map(loser).collect()
}

fn certificate(
    model: &Model,
    port: &ServedPort,
    host: &Host,
    placeholder: &str,
) -> Option<ServedCertificate> {
    let on_socket = model.listeners.gateways.values().find(|it| it.hosts == port.hosts)?;
    let tls = on_socket.certificates.get(&host.listener.as_ref()?.host_name)?;
    let (secret, certificate) = tls.secrets.iter().zip(&tls.certificates).next()?;
    // A Secret that is not in the input has Hawser's own certificate as its placeholder.
    let is_known = certificate.chain_pem() != placeholder;
    let expires = jiff::Timestamp::from_second(certificate.expires()).ok().filter(|_| is_known);
    let names = certificate.names().iter().filter(|_| is_known);
    Some(ServedCertificate {
        secret: Some(secret.to_string()),
        names: names.map(ToString::to_string).collect(),
        expires: expires.map(|time| time.to_string()),
    })
}
