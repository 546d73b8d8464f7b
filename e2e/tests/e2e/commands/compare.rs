use hawser_e2e::certificates::Pair;
use hawser_e2e::command::hawser;
use hawser_e2e::objects::{config_map, tls_secret};
use hawser_e2e::wait::until_equal;
use hawser_e2e::{Hawser, World, free_ports};

fn address(running: &Hawser) -> String {
    format!("127.0.0.1:{}:{}", running.http_port, running.https_port)
}

#[tokio::test]
async fn it_finds_what_was_planted_and_nothing_else() {
    let world = World::new().await;
    let _web = world.app("web").await;
    world.apply(tls_secret("tls", &Pair::new("a", &["a.test"]))).await;
    world.apply(world.ingress("a").prefix("a.test/", "web").tls("a.test", "tls")).await;
    // Its location differs between any two requests.
    world
        .apply(
            world
                .ingress("b")
                .prefix("*.b.test/x", "web")
                .annotated("temporal-redirect", "https://sso.test/?state=$req_id"),
        )
        .await;
    let (old, new) = (world.hawser(&[]).await, world.hawser_with(&[], &[]).await);
    let compare = async |new: &str, output| {
        hawser(
            &[
                "compare",
                &address(&old),
                new,
                "--ingress-class",
                &world.name,
                "--rate=200",
                "-o",
                output,
            ],
            "",
        )
        .await
    };
    compare(&address(&new), "text")
        .await
        .says(0, &["Routes: 3. Requests to each: 18. Differences: 0."]);

    world
        .apply(config_map("settings", &[("hsts-max-age", "5"), ("http-redirect-code", "301")]))
        .await;
    until_equal("the number of loads", 2.0, async || new.loads().await).await;
    let ran = compare(&address(&new), "json").await;
    let report = ran.json();
    let found = std::collections::BTreeSet::from_iter(
        report["differences"].as_array().unwrap().iter().map(|it| it["what"].as_str().unwrap()),
    );
    assert_eq!((ran.code, found), (1, ["status", "strict-transport-security"].into()));

    let closed = free_ports(1);
    compare(&format!("127.0.0.1:{closed}:{closed}"), "text")
        .await
        .says(2, &["cannot connect to 127.0.0.1"]);
    compare("127.0.0.1:80", "text").await.says(2, &["HOST:HTTP_PORT:HTTPS_PORT"]);
}

#[tokio::test]
async fn it_says_what_it_could_not_compare_and_fails_when_nothing_answers() {
    let world = World::new().await;
    let patterns =
        world.ingress("a").specific("a.test/v[0-9]", "web").specific("a.test/(x|y)z", "web");
    world.apply(patterns.annotated("use-regex", "true")).await;
    let running = world.hawser_with(&[("use-proxy-protocol", "true")], &[]).await;
    let both = address(&running);
    let plain = ["compare", &both, &both, "--ingress-class", &world.name, "--rate=200"];
    hawser(&plain, "").await.says(2, &["OLD answered no request", "--proxy-protocol"]);
    let words = ["Not compared: pattern \"/(x|y)z\"", "Routes: 2. "];
    hawser(&[&plain[..], &["--proxy-protocol"]].concat(), "").await.says(0, &words);
}
