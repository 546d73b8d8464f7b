use hawser_model::Request;
use hawser_model::evaluation::{Known, Outcome, evaluate_in};
use serde_json::{Value, json};

use super::{gateway_spec, object, route_spec, site, to};
use crate::Kind;
use crate::tests::{Harness, config_map, slice};

/// The Service or the status that a request gets, written `METHOD HOST/PATH [HEADER...]`.
fn outcome(harness: &Harness, line: &str) -> String {
    let mut words = line.split(' ');
    let (method, place) = (words.next().unwrap().to_owned(), words.next().unwrap());
    let (host, target) = place.split_at(place.find('/').unwrap());
    let headers = words
        .map(|name| (name.to_owned(), b"1".to_vec()))
        .chain([("host".to_owned(), host.into())]);
    let request = Request {
        method,
        headers: headers.collect(),
        ..Request::get([0; 4].into(), target.as_bytes())
    };
    let table = harness.translator.gateways().ports().next().unwrap().hosts;
    let evaluation = evaluate_in(
        harness.model(),
        table,
        &request,
        &Known { client: false, endpoints: &|_| false },
    );
    match evaluation.outcome {
        Outcome::Answered(answered) => answered.status.to_string(),
        _ => evaluation.backend.unwrap().service.name.to_string(),
    }
}

/// Route number N leads to the Service `sN`, and is younger than those before it.
fn with_routes(kind: Kind, listeners: &[&str], routes: &[(&[&str], Value)]) -> Harness {
    let mut harness = site(gateway_spec(listeners));
    harness.apply(routes.iter().zip(0..).map(|((hosts, matched), number)| {
        let rules = json!([{"matches": [matched], "backendRefs": to(&format!("s{number}"))}]);
        object(kind, &format!("a/r{}", 9 - number), number, route_spec(hosts, rules))
    }));
    harness
}

fn check(harness: &Harness, table: &[(&str, &str)]) {
    for (line, wanted) in table {
        assert_eq!(outcome(harness, line), *wanted, "{line}");
    }
}

fn headers(names: &[&str]) -> Value {
    names.iter().map(|name| json!({"name": name, "value": "1"})).collect()
}

#[test]
fn matches_rank_by_path_then_method_then_headers_then_query_then_age() {
    let matches = [
        json!({"queryParams": headers(&["q"])}),
        json!({"headers": headers(&["a"])}),
        json!({"headers": headers(&["b"])}),
        json!({"headers": headers(&["a", "b", "c"])}),
        json!({"method": "PUT"}),
        json!({"path": {"value": "/x"}, "headers": headers(&["c"])}),
        json!({"path": {"value": "/x/long/"}}),
        json!({"path": {"type": "RegularExpression", "value": "/x/l.*[0-9]"}}),
        json!({"path": {"type": "Exact", "value": "/x/long/1"}}),
    ];
    let harness = with_routes(Kind::HttpRoute, &["http HTTP 80"], &matches.map(|it| (&[][..], it)));
    check(
        &harness,
        &[
            ("GET a.test/", "404"),
            ("GET a.test/?q=1", "s0"),
            ("GET a.test/?q=1 b", "s2"),
            ("GET a.test/ b a", "s1"),
            ("GET a.test/ a b c", "s3"),
            ("PUT a.test/ a b c", "s4"),
            ("PUT a.test/x c", "s5"),
            ("PUT a.test/x/y", "s4"),
            ("PUT a.test/xy c", "s4"),
            ("PUT a.test/x/long c", "s6"),
            ("GET a.test/x/long/2", "s7"),
            ("GET a.test/x/long/1", "s8"),
        ],
    );
}

#[test]
fn a_more_specific_host_name_outranks_a_longer_path_and_wider_names_fill_the_gaps() {
    let prefix = |path| json!({"path": {"value": path}});
    let routes: [(&[&str], _); 4] = [
        (&[], prefix("/a/b/c")),
        (&["*.test"], prefix("/a/b")),
        (&["*.w.test"], prefix("/w")),
        (&["x.w.test"], prefix("/a/b/c/d")),
    ];
    check(
        &with_routes(Kind::HttpRoute, &["http HTTP 80"], &routes),
        &[
            ("GET x.w.test/a/b/c/d", "s3"),
            ("GET x.w.test/a/b/c", "s1"),
            ("GET x.w.test/w", "s2"),
            ("GET deep.er.w.test/w", "s2"),
            ("GET w.test/w", "404"),
            ("GET other/a/b/c", "s0"),
            ("GET other/a/b", "404"),
        ],
    );
}

#[test]
fn a_name_gets_only_the_routes_of_its_most_specific_listener() {
    let mut harness =
        site(gateway_spec(&["any HTTP 80", "wild HTTP 80 *.w.test", "exact HTTP 80 x.w.test"]));
    for (listener, service) in [("any", "s0"), ("wild", "s1")] {
        let mut spec =
            route_spec(&["a.test", "*.w.test", "x.w.test"], json!([{"backendRefs": to(service)}]));
        spec["parentRefs"][0]["sectionName"] = listener.into();
        harness.apply([object(Kind::HttpRoute, &format!("a/{listener}"), 0, spec)]);
    }
    check(&harness, &[("GET a.test/", "s0"), ("GET y.w.test/", "s1"), ("GET x.w.test/", "404")]);
}

#[test]
fn a_grpc_service_outranks_a_method() {
    let methods = [
        json!({}),
        json!({"method": "Get"}),
        json!({"service": "s"}),
        json!({"service": "s", "method": "Get"}),
    ];
    let routes = methods.map(|method| (&[][..], json!({"method": method})));
    check(
        &with_routes(Kind::GrpcRoute, &["http HTTP 80"], &routes),
        &[
            ("POST a.test/s/Get", "s3"),
            ("POST a.test/s/Put", "s2"),
            ("POST a.test/t/Get", "s1"),
            ("POST a.test/t/Getter", "s0"),
        ],
    );
}

#[test]
fn a_rule_with_an_unknown_filter_keeps_its_requests_from_a_wider_rule() {
    let mut harness = with_routes(Kind::HttpRoute, &["http HTTP 80"], &[(&[], json!({}))]);
    let guarded = |path| json!({"matches": [{"path": path}], "filters": [{"type": "ExternalAuth"}], "backendRefs": to("s1")});
    let rules = json!([
        guarded(json!({"value": "/admin"})),
        guarded(json!({"type": "RegularExpression", "value": "/api/(x"}))
    ]);
    harness.apply([object(Kind::HttpRoute, "a/guarded", 1, route_spec(&[], rules))]);
    check(
        &harness,
        &[("GET a.test/admin", "500"), ("GET a.test/api/x", "500"), ("GET a.test/", "s0")],
    );
}

#[test]
fn a_namespace_over_a_hosts_limit_loses_only_its_youngest_route() {
    let mut harness = site(gateway_spec(&["http HTTP 80"]));
    let with_patterns = |name: &str, count: usize| {
        let matched =
            |at| json!({"path": {"type": "RegularExpression", "value": format!("/{name}{at}")}});
        route_spec(&["a.test"], json!([{"matches": Vec::from_iter((0..count).map(matched))}]))
    };
    let routes = [("a/old", 200), ("a/young", 1), ("b/other", 1)].into_iter().zip(0..);
    harness.apply(routes.map(|((name, count), age)| {
        object(Kind::HttpRoute, name, age, with_patterns(name.get(2..).unwrap(), count))
    }));
    check(
        &harness,
        &[("GET a.test/old199", "500"), ("GET a.test/young0", "404"), ("GET a.test/other0", "500")],
    );
    assert_eq!(
        harness.problems(),
        [
            "HTTPRoute a/young: spec.rules: it is left out of host a.test, where a namespace may have 200 matches with regular expressions; use exact matches"
        ]
    );
}

#[test]
fn a_changed_route_or_slice_touches_only_its_own_host_or_backend() {
    let routes: [(&[&str], _); 2] = [(&["a.test"], json!({})), (&["b.test"], json!({}))];
    let mut harness = with_routes(Kind::HttpRoute, &["http HTTP 80"], &routes);
    let edited = route_spec(&["b.test"], json!([{"backendRefs": to("s0")}]));
    let touched = harness.apply([object(Kind::HttpRoute, "a/r8", 1, edited)]).remove(0).touched;
    assert_eq!(
        (Vec::from_iter(touched.hosts.iter().map(|it| it.name.as_str())), touched.sockets.len()),
        (vec!["b.test"], 0)
    );
    let touched = harness.apply([slice("a/s0-1", "s0", "IPv4", &["10.0.0.1"])]).remove(0).touched;
    assert_eq!((touched.hosts.len(), touched.backends.len()), (0, 1));
}

#[test]
fn a_protected_match_that_a_limit_leaves_out_closes_its_path() {
    let mut harness = with_routes(Kind::HttpRoute, &["http HTTP 80"], &[(&["a.test"], json!({}))]);
    let pattern = |at| json!({"path": {"type": "RegularExpression", "value": format!("/p/{at}")}});
    let guard =
        json!([{"type": "ExtensionRef", "extensionRef": {"kind": "ConfigMap", "name": "guard"}}]);
    let rules = json!([
        {"matches": Vec::from_iter((0..201).map(pattern)), "backendRefs": to("s1")},
        {"matches": [{"path": {"value": "/admin"}}], "filters": guard, "backendRefs": to("s1")},
    ]);
    let ranges = config_map("a/guard", json!({"allowlist-source-range": "10.0.0.0/8"}));
    harness.apply([ranges, object(Kind::HttpRoute, "a/large", 1, route_spec(&["a.test"], rules))]);
    check(&harness, &[("GET a.test/admin", "503"), ("GET a.test/p/1", "s0")]);
}

#[test]
fn a_namespace_with_many_hosts_lowers_only_its_own_hosts_limit_on_copies() {
    let mut harness =
        with_routes(Kind::HttpRoute, &["http HTTP 80"], &[(&["a.test"], json!({"method": "PUT"}))]);
    let paths = Vec::from_iter((0..300).map(|at| json!({"path": {"value": format!("/p{at}")}})));
    let hosts = Vec::from_iter((0..1100).map(|at| format!("h{at}.test")));
    harness.apply([
        object(
            Kind::HttpRoute,
            "a/wide",
            1,
            route_spec(&["*.test"], json!([{"matches": paths, "backendRefs": to("s1")}])),
        ),
        object(
            Kind::HttpRoute,
            "b/many",
            2,
            route_spec(&Vec::from_iter(hosts.iter().map(String::as_str)), json!([])),
        ),
    ]);
    check(
        &harness,
        &[("GET a.test/p7", "s1"), ("GET other.test/p7", "s1"), ("GET h1.test/p7", "404")],
    );
}

#[test]
fn a_route_that_cannot_be_read_keeps_its_requests_from_a_wider_one() {
    let mut harness = with_routes(Kind::HttpRoute, &["http HTTP 80"], &[(&["a.test"], json!({}))]);
    let rules = json!([{"matches": [{"path": {"value": "/admin"}}], "backendRefs": "many"}]);
    harness.apply([object(Kind::HttpRoute, "a/broken", 1, route_spec(&["a.test"], rules))]);
    check(
        &harness,
        &[("GET a.test/admin", "500"), ("GET a.test/", "s0"), ("GET b.test/admin", "404")],
    );
}
