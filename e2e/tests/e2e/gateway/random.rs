//! Seeded properties, with random Gateways, routes and requests.

use fastrand::Rng;
use hawser_e2e::certificates::Pair;
use hawser_e2e::gateway::{Gateways, http_route, listener};
use hawser_e2e::network::Network;
use hawser_e2e::objects::tls_secret;
use hawser_e2e::pod::Echo;
use hawser_e2e::{Hawser, World, eventually};
use serde_json::{Value, json};

use super::routes::{backend, ending_tls, filter, open, route, to, when};
use crate::changes::equals;

const HOSTS: [&str; 5] = ["a.test", "x.w.test", "*.w.test", "*.x.w.test", "*.test"];
const PATHS: [&str; 6] = ["/", "/a", "/a/", "/a/b", "/a;b", "/sp%20ace"];
const PODS: [&str; 3] = ["web", "one", "two"];

fn pick<'a>(random: &mut Rng, from: &[&'a str]) -> &'a str {
    from[random.usize(..from.len())]
}

fn random_rule(random: &mut Rng, may_split: bool) -> Value {
    let kind =
        pick(random, &["PathPrefix", "PathPrefix", "PathPrefix", "Exact", "RegularExpression"]);
    let path = if kind == "RegularExpression" {
        pick(random, &["/a/[bc]+", "/.*c"])
    } else {
        pick(random, &PATHS)
    };
    let mut matched = json!({"path": {"type": kind, "value": path}});
    for (field, name) in [("headers", "x-a"), ("queryParams", "q")] {
        if random.u8(..3) == 0 {
            let kind = pick(random, &["Exact", "Exact", "RegularExpression"]);
            matched[field] = json!([{"type": kind, "name": name, "value": pick(random, &["1", "1,2", "a b", "."])}]);
        }
    }
    if random.u8(..4) == 0 {
        matched["method"] = "PUT".into();
    }
    let new_path = match kind {
        "PathPrefix" => {
            json!({"type": "ReplacePrefixMatch", "replacePrefixMatch": pick(random, &["/", "/n", "/n/"])})
        }
        _ => json!({"type": "ReplaceFullPath", "replaceFullPath": "/whole"}),
    };
    let count = if may_split { random.usize(1..4) } else { 1 };
    let backends = Vec::from_iter(
        (0..count).map(|_| backend(pick(random, &["web", "one", "two", "missing"]))),
    );
    let (filters, backends) = match random.u8(..7) {
        0 => (vec![filter("RequestRedirect", json!({"path": new_path, "port": 8443}))], Vec::new()),
        1 | 2 => (vec![filter("URLRewrite", json!({"path": new_path}))], backends),
        3 => (vec![filter("CORS", json!({"allowOrigins": ["https://*.test"]}))], backends),
        _ => (Vec::new(), backends),
    };
    json!({"matches": [matched], "filters": filters, "backendRefs": backends})
}

fn random_route(random: &mut Rng, name: &str, may_split: bool) -> Value {
    let mut hosts = Vec::from_iter((0..random.u8(..3)).map(|_| pick(random, &HOSTS)));
    hosts.dedup();
    let rules = Vec::from_iter((0..random.u8(1..6)).map(|_| random_rule(random, may_split)));
    route("HTTPRoute", name, &hosts, &rules)
}

fn on_80(host: &str) -> Value {
    json!({"name": host.replace('*', "any"), "protocol": "HTTP", "port": 80, "hostname": host})
}

async fn random_change(gateways: &Gateways<'_>, random: &mut Rng) {
    let (world, name) = (gateways.world, pick(random, &["n0", "n1", "n2"]));
    let object = match random.u8(..8) {
        0 => tls_secret(
            name,
            &Pair::new(
                &format!("c{}", random.u32(..)),
                &["a.test", "*.w.test"][random.usize(..2)..],
            ),
        ),
        1 => world.ingress(name).prefix("a.test/", pick(random, &PODS)).into(),
        2 => {
            let secure = [("", "n0"), ("*.w.test", "n1"), ("x.w.test", "n2")]
                .map(|(host, secret)| ending_tls("HTTPS", host, secret));
            let optional = secure.into_iter().chain([on_80("*.w.test"), listener("TCP", 5432)]);
            let listeners = Vec::from_iter(
                optional.filter(|_| random.u8(..3) > 0).chain([listener("HTTP", 80)]),
            );
            world.apply(gateways.gateway("front", &listeners)).await;
            return;
        }
        3 => route(
            "TCPRoute",
            name,
            &[],
            &[json!({"backendRefs": [backend("one"), backend(pick(random, &PODS))]})],
        ),
        _ => random_route(random, name, true),
    };
    if random.u8(..6) == 0 {
        world.delete(object).await;
    } else {
        world.apply(object).await;
    }
}

/// Waits until this HAProxy holds just what one does that was loaded from nothing.
pub async fn equals_a_fresh_load(gateways: &Gateways<'_>, hawser: &Hawser, context: &str) {
    // A Gateway's Service that changed later would reach the fresh one as an update.
    super::site::catch_up(gateways).await;
    let network = Network::new(gateways.world).await;
    let fresh = gateways.launch(&["--update-status=false"]).inside(&network).ready().await;
    equals(hawser, &fresh, context).await;
}

#[tokio::test]
async fn after_any_changes_to_gateways_the_updated_haproxy_equals_a_freshly_loaded_one() {
    let world = World::new().await;
    let (gateways, _pods) = (Gateways::with_pool_size(&world, 28).await, world.apps(PODS).await);
    let (hawser, mut random, mut compared) =
        (gateways.hawser(&[]).await, Rng::with_seed(1), String::new());
    for round in 0..4 {
        for _ in 0..50 {
            random_change(&gateways, &mut random).await;
        }
        // Most random lists have a pattern, and so are the agent's.
        let exact = when(json!({"headers": [{"name": "x-a", "value": round.to_string()}]}), "one");
        world.apply(route("HTTPRoute", "exact", &["exact.invalid"], &[exact, to("web")])).await;
        equals_a_fresh_load(&gateways, &hawser, &format!("round {round}")).await;
        compared += &hawser.runtime().contents().await.join("\n");
    }
    for part in [
        "gateway-choices.map",
        "gateway-prefixes.map",
        "gateway-sockets.map https",
        ".pem *.w.test",
    ] {
        assert!(compared.contains(part), "nothing like {part} was compared");
    }
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn explain_agrees_with_haproxy_on_random_routes_and_requests() {
    let world = World::new().await;
    let (gateways, _pods) = (Gateways::new(&world).await, world.apps(PODS).await);
    let (mut hawser, mut outcomes) =
        (gateways.hawser(&[]).await, std::collections::BTreeSet::new());
    open(&gateways, &mut hawser, &[listener("HTTP", 80), on_80("*.x.w.test")]).await;
    for seed in 0..8 {
        let mut random = Rng::with_seed(seed);
        world
            .apply_all(["n0", "n1", "n2", "n3"].map(|name| random_route(&mut random, name, false)))
            .await;
        // One watch brings all routes in order. The first marker may share an update with the
        // others, and that update has ended once the second is served.
        for marker in ["first", "second"].map(|which| format!("{which}{seed}.invalid")) {
            world.apply(http_route("marker", "front", &marker, "web")).await;
            let served = async || {
                let routes = hawser.runtime().ask("show map maps/gateway-routes.map").await;
                routes.contains(&marker).then_some(()).ok_or(String::new())
            };
            eventually("the routes are served", served).await;
        }

        for _ in 0..120 {
            let host =
                pick(&mut random, &["a.test", "x.w.test", "y.w.test", "p.q.x.w.test", "other"]);
            let path = pick(
                &mut random,
                &[
                    "/",
                    "/a",
                    "/a/",
                    "/ab",
                    "/a/b",
                    "/a/b/c%2Fd",
                    "/x/../a//c",
                    "/%61;b",
                    "/sp%20ace/%C3%A9",
                ],
            );
            let url = format!(
                "http://{host}{path}{}",
                pick(&mut random, &["", "?q=1", "?q=a+b&q=1", "?r&q=1%2C2"])
            );
            let values = [&[][..], &["1"], &["1", "2"], &["a b"]][random.usize(..4)];
            let method = pick(&mut random, &["GET", "PUT"]);
            let request = values
                .iter()
                .fold(hawser.get(&url).method(method), |it, value| it.header("x-a", value));
            let reply = request.send().await;
            let echo = serde_json::from_slice::<Echo>(&reply.body).ok();
            let actual = match &echo {
                Some(echo) => {
                    json!([null, null, format!("{}/{}:80", world.name, echo.pod), echo.target])
                }
                None => json!([reply.status, reply.header("location"), null, null]),
            };

            let headers = Vec::from_iter(values.iter().map(|value| format!("x-a: {value}")));
            let gateway = format!("{}/front", world.name);
            let question =
                json!({"url": url, "method": method, "headers": headers, "gateway": gateway});
            let asking =
                hawser.probe("/explain").header("x-hawser-question", &question.to_string());
            let ask = async || {
                serde_json::from_slice::<Value>(&asking.send().await.body)
                    .map_err(|it| it.to_string())
            };
            let told = eventually("explain answers", ask).await;
            let expected = match told["status"].is_null() {
                true => json!([null, null, told["backend"], told["path"]]),
                false => json!([told["status"], told["location"], null, null]),
            };
            assert_eq!(actual, expected, "seed {seed}: {question}");
            outcomes.insert(reply.outcome());
        }
    }
    assert_eq!(Vec::from_iter(outcomes), ["302", "404", "500", "one", "two", "web"]);
}
