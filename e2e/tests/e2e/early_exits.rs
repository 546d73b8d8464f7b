//! A request that leaves the rules early is treated as one that meets them all.

use hawser_e2e::client::{Reply, Request};
use hawser_e2e::expectation::{basic, expect_all};
use hawser_e2e::objects::{secret, service, slice_at};
use hawser_e2e::process::{self, Signal};
use hawser_e2e::{Pod, World, frozen};

use crate::annotations::USERS;
use crate::forwarding::plain_site;

const FEATURES: [&[(&str, &str)]; 12] = [
    &[("whitelist-source-range", "10.0.0.0/8")],
    &[("enable-cors", "true"), ("cors-allow-origin", "https://app.test")],
    &[("configuration-snippet", "more_set_headers 'X-Out: 1';")],
    &[("upstream-vhost", "inner.test")],
    &[("server-snippet", r"if ($uri ~* \.css$) { return 418; }")],
    &[("force-ssl-redirect", "true")],
    &[("affinity", "cookie")],
    &[("limit-rps", "1000")],
    &[("auth-type", "basic"), ("auth-secret", "users")],
    &[("satisfy", "any")],
    &[("proxy-body-size", "1k")],
    &[("rewrite-target", "/v1/$2")],
];
const PATHS: [&str; 9] = [
    "/api",
    "/api/",
    "/API/a?b=c",
    "/api/a.css",
    "/api/a%20b",
    "/api/a+b@c",
    "/apix",
    "//api/a",
    "/",
];
const SITES: usize = 60;

fn vary(random: &mut fastrand::Rng) -> Box<dyn Fn(Request) -> Request> {
    let [is_inside, has_password, has_origin] = [(); 3].map(|()| random.u8(..4) > 0);
    let shape = random.u8(..8);
    Box::new(move |request| {
        let password = if has_password { "admin:test-only" } else { "admin:wrong" };
        let request = request
            .from(if is_inside { "10.1.2.3" } else { "192.0.2.10" })
            .header("authorization", &basic(password))
            .header("origin", if has_origin { "https://app.test" } else { "https://other.test" });
        match shape {
            0 => request.post(100),
            1 => request.post(2000),
            2 => request.post(100).streamed(),
            3 => request.method("OPTIONS"),
            4 => request.header("x-long", &"x".repeat(9000)),
            _ => request,
        }
    })
}

/// All that a policy can change, without the values that differ between any two requests.
fn summary(reply: &Reply) -> String {
    let of_client = reply
        .headers
        .iter()
        .filter(|(name, _)| !["date", "content-length"].contains(&name.as_str()));
    let mut of_client = Vec::from_iter(of_client.map(|header| format!("{header:?}")));
    of_client.sort();
    let of_pod = (reply.status == 200).then(|| reply.echo()).map(|mut echo| {
        echo.headers
            .retain(|name, _| !["x-request-id", "x-forwarded-port"].contains(&name.as_str()));
        (echo.method, echo.target, echo.headers, echo.body_bytes)
    });
    let page = (reply.status != 200).then_some(&reply.body);
    format!("{} {of_client:?} {of_pod:?} {page:?}", reply.status)
}

/// The flag for a copy of the released template, with this rule after the policies.
fn template_with_own_rule(world: &World, rule: &str) -> String {
    let released = std::fs::read_to_string(frozen::path("haproxy.cfg.tera")).unwrap();
    let (policies, path) =
        (r#"{% include "parts/policy.tera" %}"#, world.folder.path().join("own"));
    std::fs::write(&path, released.replace(policies, &format!("{policies}\n    {rule}"))).unwrap();
    format!("--template={}", path.display())
}

#[tokio::test]
async fn an_operators_rule_after_the_policies_meets_every_route_that_has_one() {
    let world = World::new().await;
    let _web = world.app("web").await;
    let ingress = world.ingress("a").prefix("a.test/", "web");
    world.apply(ingress.annotated("enable-cors", "true")).await;
    let template = template_with_own_rule(&world, "http-request deny if { path /own }");
    let hawser = world.hawser(&[&template]).await;
    hawser.serves(&[("http://a.test/", "web"), ("http://a.test/own", "403")]).await;
}

#[tokio::test]
async fn any_mix_of_common_features_acts_as_it_does_in_the_full_pass() {
    let (world, mut random) = (World::new().await, fastrand::Rng::with_seed(19));
    let _web = world.app("web").await;
    let site = |number: usize| {
        // Each feature comes alone first, since only then does it decide where a request leaves.
        let mut features = vec![FEATURES[number % FEATURES.len()]];
        let more = (0..(number / FEATURES.len()).min(3)).map(|_| random.choice(FEATURES).unwrap());
        features.extend(more);
        let (host, annotations) = (format!("s{number}.test"), features.concat());
        let ingress = world.ingress(&host).annotated_with(&annotations);
        let service = if number % 17 == 16 { "absent" } else { "web" };
        match annotations.iter().any(|(name, _)| *name == "rewrite-target") {
            true => ingress.specific(&format!("{host}/api(/|$)(.*)"), service).into(),
            false => ingress.prefix(&format!("{host}/api"), service).into(),
        }
    };
    let users = secret("users", &[("auth", USERS.as_bytes())]);
    world.apply_all(Vec::from_iter((0..SITES).map(site).chain([users]))).await;
    let without_exits = template_with_own_rule(&world, "http-request set-var(txn.own) int(1)");
    let (early, full) = (world.hawser(&[]).await, world.hawser(&[&without_exits]).await);

    let mut statuses = std::collections::BTreeSet::new();
    for (number, path) in (0..SITES).flat_map(|number| PATHS.map(|path| (number, path))) {
        let scheme = if random.u8(..4) == 0 { "https" } else { "http" };
        let (url, vary) = (format!("{scheme}://s{number}.test{path}"), vary(&mut random));
        let (got, wanted) = (vary(early.get(&url)).send().await, vary(full.get(&url)).send().await);
        assert_eq!(summary(&got), summary(&wanted), "{url}");
        statuses.insert(got.status);
    }
    let expected = [200, 204, 308, 400, 401, 403, 404, 413, 418, 503];
    assert_eq!(Vec::from_iter(statuses), expected);
}

#[tokio::test]
async fn an_affinity_cookie_leads_to_its_pod_wherever_the_request_leaves() {
    let world = World::new().await;
    let pods = [Pod::start("one").await, Pod::start("two").await];
    world.apply_all([service("web"), slice_at("web", pods.each_ref().map(|pod| pod.ip))]).await;
    let (limit, header) = (("limit-rps", "1000"), ("upstream-vhost", "inner.test"));
    let more: [&[(&str, &str)]; 4] = [&[], &[limit], &[header], &[limit, header]];
    for (number, annotations) in more.into_iter().enumerate() {
        let ingress =
            world.ingress(&format!("s{number}")).prefix(&format!("s{number}.test/"), "web");
        world.apply(ingress.annotated("affinity", "cookie").annotated_with(annotations)).await;
    }
    let lines = [
        "GET http://s0.test/ | with cookie | times 6 -> 1 pod",
        "GET http://s1.test/ | with cookie | times 6 -> 1 pod",
        "GET http://s2.test/ | with cookie | times 6 -> 1 pod",
        "GET http://s3.test/ | with cookie | times 6 -> 1 pod",
    ];
    expect_all(&world.hawser(&[]).await, &lines).await;
}

/// The rules that remove these are skipped unless one of them is among the request's names.
#[tokio::test]
async fn each_header_that_only_the_proxy_may_send_is_removed_when_it_comes_alone() {
    let (_world, hawser, _pod) = plain_site(&[]).await;
    for name in [
        "Connection",
        "Keep-Alive",
        "Proxy",
        "Proxy-Connection",
        "X-Forwarded-For",
        "X-Forwarded-Host",
        "X-Forwarded-Port",
        "X-Forwarded-Proto",
        "X-Forwarded-Scheme",
        "X-Original-Forwarded-For",
        "X-Original-Forwarded-Host",
        "X-Real-IP",
        "X-Scheme",
        "X_Real_IP",
    ] {
        let echo = hawser.get("http://a.test/").header(name, "forged").send().await.echo();
        let arrived = echo.headers.get(&name.to_lowercase());
        assert!(!format!("{arrived:?}").contains("forged"), "{name}");
    }
}

#[tokio::test]
async fn a_known_password_is_admitted_while_the_agent_is_busy() {
    let world = World::new().await;
    let _web = world.app("web").await;
    let ingress = world.ingress("a").prefix("a.test/", "web");
    let ingress = ingress.annotated_with(&[("auth-type", "basic"), ("auth-secret", "users")]);
    world.apply_all([secret("users", &[("auth", USERS.as_bytes())]), ingress.into()]).await;
    let hawser = world.hawser(&[]).await;
    let known = hawser.get("http://a.test/").header("authorization", &basic("admin:test-only"));
    known.until("web").await;

    process::signal(hawser.pid(), Signal::STOP);
    let outcome = known.outcome().await;
    process::signal(hawser.pid(), Signal::CONT);
    assert_eq!(outcome, "web");
    expect_all(
        &hawser,
        &["GET http://a.test/ | as admin:wrong -> 401", "GET http://a.test/ -> 401"],
    )
    .await;
}

#[tokio::test]
async fn a_remembered_admission_reaches_no_further_than_the_auth_cache_would() {
    let world = World::new().await;
    let (_web, service) = (world.app("web").await, Pod::start("auth").await);
    let url = format!("http://{}:8080/", service.ip);
    let site = |host: &str, key| {
        let ingress = world.ingress(host).prefix(&format!("{host}/"), "web");
        ingress.annotated_with(&[("auth-url", &url), ("auth-cache-key", key)]).into()
    };
    world.apply_all([site("a.test", "$cookie_s"), site("b.test", "$http_x_key")]).await;
    let hawser = world.hawser(&[]).await;
    hawser.serves(&[("http://a.test/", "401"), ("http://b.test/", "401")]).await;

    for (host, first, reply, second, outcome) in [
        ("a", "s=1", "X-A: 1", "s=1", "web"),
        ("a", "s=2", "X-A: 1", "s=3", "403"),
        ("a", "s=4", "Cache-Control: no-store", "s=4", "403"),
        ("a", "s=5", "Vary: X-Key", "s=5", "403"),
        ("b", "s=6", "X-A: 1", "s=6", "403"),
    ] {
        let request = |cookie, key, status| {
            let request = hawser.get(&format!("http://{host}.test/")).header("cookie", cookie);
            request.header("x-key", key).header("x-auth-status", status)
        };
        assert_eq!(request(first, "1", "200").header("x-auth-reply", reply).outcome().await, "web");
        assert_eq!(request(second, "2", "403").outcome().await, outcome, "{first}, {reply}");
    }

    let brief = |status| {
        let request = hawser.get("http://a.test/").header("cookie", "s=7");
        request.header("x-auth-reply", "Cache-Control: max-age=2").header("x-auth-status", status)
    };
    assert_eq!(brief("200").outcome().await, "web");
    brief("403").until("403").await;
}
