use hawser_model::policy::{Access, AccessRule, Affinity, Limits, Rate};
use hawser_model::script::{Edit, Script, Step, Text, Variable};
use hawser_model::{Case, HeaderName, Pattern, PatternRoute, PatternTable, Rewrite, Shared};

use super::*;
use crate::RouteValue;

/// The entries of a policy, with its digest as `ID`.
fn policy_entries(policy: Policy) -> Vec<String> {
    let digest = Shared::new(policy.clone()).digest().to_string();
    let files = render(&model_with(policy));
    files["maps/policies.map"].lines().skip(1).map(|line| line.replace(&digest, "ID")).collect()
}

#[test]
fn a_routes_key_ends_where_its_path_does_and_its_value_reads_back() {
    let labelled = |path: &str| Route { label: path.parse().unwrap(), ..route(Policy::default()) };
    let routes = vec![
        (PathMatch::Exact("/a b|c".parse().unwrap()), labelled("/a b|c")),
        (PathMatch::prefix("/x/".parse().unwrap()), Route { https_only: true, ..labelled("/x/") }),
    ];
    let files = render(&model_of(Host { routes: routes.clone(), ..Host::default() }));
    let lines = Vec::from_iter(files["maps/routes.map"].lines());
    assert_eq!(
        lines,
        [
            "a.test/a%20b|c/? 0|shop_web_80|-||shop/site|a.test|/a%20b%7Cc",
            "a.test/x/ 0s|shop_web_80|-||shop/site|a.test|/x/",
        ]
    );
    for (line, (_, route)) in lines.iter().zip(&routes) {
        assert!(RouteValue::parse(line.split_once(' ').unwrap().1).describes(route), "{line}");
    }
}

#[test]
fn a_routes_kind_says_how_many_of_the_rules_it_needs() {
    let (none, second) = (Policy::default, Some(Duration::from_secs(1)));
    let access =
        Some(Shared::new(Access::first_match([("::/0".parse().unwrap(), AccessRule::Deny)])));
    for (policy, kind) in [
        (none(), "0"),
        (Policy { body_limit: Some(0), idle_timeout: second, ..none() }, "1"),
        (Policy { unlogged: true, ..none() }, "1q"),
        (Policy { stream_body: true, idle_timeout: second, ..none() }, "3"),
        (Policy { access: access.clone(), ..none() }, "3"),
        (Policy { access, close_backend_connection: true, ..none() }, "2"),
    ] {
        let files = render(&model_with(policy.clone()));
        assert!(files["maps/routes.map"].starts_with(&format!("a.test/ {kind}|")), "{policy:?}");
    }
}

#[test]
fn a_rate_becomes_the_step_and_the_size_of_a_leaky_bucket() {
    let per_second = Some(Rate { requests: 10, burst: 50 });
    let limits = Limits { per_second, per_minute: None, connections: Some(3), exempt: None };
    assert_eq!(
        policy_entries(Policy { limits: Some(Box::new(limits)), ..Policy::default() }),
        [
            "ID -&last=limits&keeps_response=1&limits=1&second_step=10000&second_burst=500000&connections=3"
        ]
    );
}

#[test]
fn a_tenants_text_cannot_start_another_parameter() {
    let affinity = Affinity {
        cookie: "a".parse().unwrap(),
        attributes: "; Path=/&auth=any x".parse().unwrap(),
        expires: None,
        always_secure: false,
        same_site_none_where_understood: false,
        sticky_canary: false,
    };
    assert_eq!(
        policy_entries(Policy { affinity: Some(Box::new(affinity)), ..Policy::default() }),
        ["ID -&last=balancing&cookie=a&cookie_attributes=%3B%20Path%3D%2F%26auth%3Dany%20x"]
    );
}

#[test]
fn only_a_script_that_reads_the_request_needs_the_agent() {
    let setting = |value: Text| {
        let step = Step::always(Edit::SetResponseHeader(HeaderName::known("a"), value));
        policy_entries(Policy {
            script: Script::join([Shared::new(vec![step])]),
            ..Policy::default()
        })
    };
    // The header block is the bytes 1, "a", 1, "b", 0 and 0.
    assert_eq!(
        setting(Text::literal("b")),
        ["ID.response_set AWEBYgAA", "ID -&last=script&effects=512"]
    );
    assert_eq!(setting(Variable::Host.into()), ["ID -&last=script&script=1"]);
}

#[test]
fn a_script_keeps_a_request_from_the_exits_that_make_no_edits() {
    let step = Step::always(Edit::SetResponseHeader(HeaderName::known("a"), Text::literal("b")));
    let limits = Limits { per_second: None, per_minute: None, connections: Some(3), exempt: None };
    let entries = policy_entries(Policy {
        script: Script::join([Shared::new(vec![step])]),
        limits: Some(Box::new(limits)),
        ..Policy::default()
    });
    assert_eq!(entries.last().unwrap(), "ID -&effects=512&limits=1&connections=3");
}

#[test]
fn patterns_keep_their_order_behind_their_guard_and_carry_their_rewrite() {
    let entry = |source, rewrite: Option<&str>| PatternRoute {
        pattern: Pattern::at_start(source, Case::Ignored).unwrap(),
        route: route(Policy::default()),
        rewrite: rewrite.and_then(Rewrite::new),
    };
    let routes = vec![entry("/z[0-9]+/(.*)", Some("/$1")), entry("/a", None)];
    let table = Shared::new(PatternTable::new("a.test".parse().unwrap(), routes, true).unwrap());
    let (digest, shard) = (table.digest().to_string(), table.digest().bucket(16));
    let routes = vec![(PathMatch::everything(), route(Policy::default()))];
    let files = render(&model_of(Host { routes, patterns: Some(table), ..Host::default() }));
    assert!(files["maps/routes.map"].contains(&format!("|{shard}:g{digest}|")));
    assert_eq!(
        Vec::from_iter(files[&format!("maps/patterns-{shard}.map")].replace(&digest, "ID").lines()),
        [
            "(*LIMIT_MATCH=600)^gID(?:(?is:/z[0-9]+/(.*))|) mID",
            r"(*LIMIT_MATCH=100000)^mID(?is:/z[0-9]+/(.*)) 0|shop_web_80|-||shop/site|a.test|/|=/\1",
            "(*LIMIT_MATCH=100000)^mID(?is:/a) 0|shop_web_80|-||shop/site|a.test|/",
        ]
    );
}

#[test]
fn a_rewrite_has_a_shortcut_only_where_no_earlier_pattern_could_match() {
    let shortcuts = |patterns: &[(&str, &str)]| {
        let entry = |(source, rewrite): &(&str, &str)| PatternRoute {
            pattern: Pattern::at_start(source, Case::Ignored).unwrap(),
            route: route(Policy::default()),
            rewrite: Rewrite::new(rewrite),
        };
        let routes = patterns.iter().map(entry).collect();
        let table = PatternTable::new("a.test".parse().unwrap(), routes, true).unwrap();
        let entries = crate::encoding::shortcuts::entries(&Shared::new(table));
        let short = |entry: crate::encoding::Entry| {
            let key = entry.key.trim_start_matches(|c| c != '/');
            format!("{key} {}", entry.value.rsplit('|').next().unwrap())
        };
        Vec::from_iter(entries.into_iter().map(short)).join(", ")
    };
    let api = ("/Api(/|$)(.*)", "/$2");
    for (patterns, expected) in [
        (vec![api], "/api -, /api/ 5/"),
        (vec![(r"/a\.b(/|$)(.*)", "/v1/$2")], "/a.b -, /a.b/ 5/v1/"),
        (vec![("/api/v[0-9]+", ""), api], "/api -, /api/ 5/, /api/v -"),
        (vec![("/a.*/secret", ""), api], ""),
        (vec![("/x|/api/secret", ""), api], ""),
        (vec![("/api/(.*)", ""), api], ""),
        (vec![("/a.b(/|$)(.*)", "/$2")], ""),
        (vec![("/api(/|$)(.*)", "/$1$2")], ""),
    ] {
        assert_eq!(shortcuts(&patterns), expected, "{patterns:?}");
    }
}
