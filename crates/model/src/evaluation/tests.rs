use std::sync::Arc;

use super::{Known, Outcome, evaluate};
use crate::policy::{Access, AccessRule, Auth, BasicAuth, Canary, Cors, ErrorPages};
use crate::script::{Flow, Script, Status, Step, Test, Text, Variable};
use crate::{
    Backend, BackendId, Host, HostTable, Listeners, Model, PathMatch, Policy, Request, Route,
    Shared, Target, UrlPath,
};

fn backend(service: &str) -> BackendId {
    BackendId::new(format!("shop/{service}").parse().unwrap(), 80.into())
}

fn route(service: &str, policy: Policy) -> Route {
    Route {
        origin: None,
        label: UrlPath::root(),
        target: Target::Backend(backend(service)),
        https_only: false,
        policy: policy.share(),
    }
}

/// Each route has the prefix `/` of its host. Only the Service `empty` has no endpoints.
fn model(hosts: Vec<(&str, Route)>) -> Model {
    let mut model = Model { listeners: Listeners::for_ingress(8080, 8443), ..Model::default() };
    for (name, route) in hosts {
        for id in route.backends() {
            let servers = (*id != backend("empty")).then(|| "10.0.0.1:80".parse().unwrap());
            model.backends.insert(id.clone(), Arc::new(Backend::from_iter(servers)));
        }
        let host = Host { routes: vec![(PathMatch::everything(), route)], ..Host::default() };
        model.hosts.insert(HostTable::Ingress.host(name.parse().unwrap()), Arc::new(host));
    }
    model
}

/// `request` is `METHOD HOST/PATH`, followed by ` | name: value` for each header.
fn outcome(model: &Model, request: &str) -> String {
    let mut parts = request.split(" | ");
    let (method, url) = parts.next().unwrap().split_once(' ').unwrap();
    let (host, target) = url.split_at(url.find('/').unwrap());
    let mut request = Request::get([192, 0, 2, 1].into(), target.as_bytes());
    request.method = method.to_owned();
    let headers = parts.map(|line| line.split_once(": ").unwrap()).chain([("host", host)]);
    request.headers = headers.map(|(name, value)| (name.to_owned(), value.into())).collect();
    let evaluation = evaluate(model, &request, &Known { client: true, endpoints: &|_| true });
    match evaluation.outcome {
        Outcome::Forwarded { target } => format!("{} {target}", evaluation.backend.unwrap()),
        Outcome::PassedThrough => "passed through".to_owned(),
        Outcome::Answered(answered) => {
            let more = answered.location.or(answered.page_from.map(ToString::to_string));
            format!("{} {:?} {}", answered.status, answered.cause, more.unwrap_or_default())
                .trim_end()
                .to_owned()
        }
    }
}

fn ranges(rule: AccessRule) -> Option<Shared<Access>> {
    Some(Shared::new(Access::first_match([("192.0.2.0/24".parse().unwrap(), rule)])))
}

fn password(satisfy_any: bool) -> Option<Shared<Auth>> {
    let basic = BasicAuth { realm: Default::default(), users: Shared::new(Default::default()) };
    Some(Shared::new(Auth { basic: Some(basic), external: None, satisfy_any }))
}

#[test]
fn an_exact_host_beats_its_wildcard_which_covers_one_label() {
    let plain = |service| route(service, Policy::default());
    let model = model(vec![("x.a.test", plain("exact")), ("*.a.test", plain("wildcard"))]);
    assert_eq!(outcome(&model, "GET X.a.test:80/p?q"), "shop/exact:80 /p?q");
    assert_eq!(outcome(&model, "GET y.a.test/"), "shop/wildcard:80 /");
    assert_eq!(outcome(&model, "GET z.y.a.test/"), "404 NoHosts");
}

#[test]
fn a_request_that_breaks_a_global_rule_is_refused_whatever_its_route() {
    let model = model(vec![("a.test", route("web", Policy::default()))]);
    let long = "a".repeat(8192);
    for (request, wanted) in [
        ("TRACE a.test/".to_owned(), "405 MethodNotAllowed"),
        ("GET a.test/../x".to_owned(), "400 InvalidPath"),
        (format!("GET a.test/{long}"), "414 UriTooLong"),
        (format!("GET a.test/ | x-long: {long}"), "400 HeaderTooLong"),
        ("POST a.test/ | content-length: 1048577".to_owned(), "413 BodyTooLarge"),
        ("POST a.test/ | content-length: 1048576".to_owned(), "shop/web:80 /"),
    ] {
        assert_eq!(outcome(&model, &request), wanted, "{request:.40}");
    }
}

#[test]
fn each_part_of_a_policy_acts_in_the_order_of_the_proxys_rules() {
    let none = Policy::default;
    let cors = || Some(Shared::new(Cors { origins: None, headers: Vec::new() }));
    let canary = |service, per_million| {
        Some(Box::new(Canary { backend: backend(service), tls_backend: None, per_million }))
    };
    let pages = |backend| {
        Some(Box::new(ErrorPages { backend, statuses: vec![Status::FORBIDDEN], intercept: true }))
    };
    let forwarded_for = Variable::Header("x-forwarded-for".into());
    let refusal = Flow::Answer(Status::FORBIDDEN, None);
    let script = Step::when(forwarded_for, Test::Equals(Text::literal("10.9.9.9")), refusal);
    let (allow, deny) = (ranges(AccessRule::Allow), ranges(AccessRule::Deny));
    for (policy, request, wanted) in [
        (Policy { access: deny.clone(), ..none() }, "GET a.test/", "403 SourceRange"),
        (
            Policy { access: deny.clone(), cors: cors(), ..none() },
            "OPTIONS a.test/",
            "204 CorsPreflight",
        ),
        (
            Policy { access: allow.clone(), auth: password(false), ..none() },
            "GET a.test/",
            "401 NoPassword",
        ),
        (Policy { access: allow, auth: password(true), ..none() }, "GET a.test/", "shop/web:80 /"),
        (
            Policy { access: deny.clone(), auth: password(true), ..none() },
            "GET a.test/",
            "401 NoPassword",
        ),
        (Policy { canary: canary("next", 1_000_000), ..none() }, "GET a.test/", "shop/next:80 /"),
        (Policy { canary: canary("empty", 1_000_000), ..none() }, "GET a.test/", "shop/web:80 /"),
        (
            Policy { body_limit: Some(0), ..none() },
            "PUT a.test/ | content-length: 9999999999",
            "shop/web:80 /",
        ),
        (
            Policy { script: Script::join([Shared::new(vec![script])]), ..none() },
            "GET a.test/ | x-forwarded-for: 10.9.9.9",
            "403 Script",
        ),
        (
            Policy { access: deny.clone(), error_pages: pages(Some(backend("pages"))), ..none() },
            "GET a.test/",
            "403 SourceRange shop/pages:80",
        ),
        (
            Policy { access: deny, error_pages: pages(None), ..none() },
            "GET a.test/",
            "404 SourceRange",
        ),
    ] {
        let model = model(vec![("a.test", route("web", policy.clone()))]);
        assert_eq!(outcome(&model, request), wanted, "{policy:?}");
    }
}

#[test]
fn a_backend_without_endpoints_gives_503_unless_the_route_has_a_fallback() {
    let fallback = Policy { fallback: Some(Box::new(backend("sorry"))), ..Policy::default() };
    let model = model(vec![
        ("a.test", route("empty", Policy::default())),
        ("b.test", route("empty", fallback)),
    ]);
    assert_eq!(outcome(&model, "GET a.test/"), "503 NoEndpoints");
    assert_eq!(outcome(&model, "GET b.test/"), "shop/sorry:80 /");
}

#[test]
fn the_redirect_to_https_names_the_listeners_port_only_when_asked() {
    let secure = |redirect_with_port| Route {
        https_only: true,
        ..route("web", Policy { redirect_with_port, ..Policy::default() })
    };
    let model = model(vec![("a.test", secure(false)), ("b.test", secure(true))]);
    assert_eq!(outcome(&model, "GET a.test/x?y"), "308 HttpsRedirect https://a.test/x?y");
    assert_eq!(outcome(&model, "GET b.test/x"), "308 HttpsRedirect https://b.test:8443/x");
}
