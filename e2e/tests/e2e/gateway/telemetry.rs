//! What the access log and the metrics say of Gateways and their routes.

use hawser_e2e::certificates::Pair;
use hawser_e2e::gateway::{Gateways, http_route, listener};
use hawser_e2e::objects::tls_secret;
use hawser_e2e::{Hawser, World, eventually};
use serde_json::json;

/// Waits until exactly this many lines of the metrics start so.
async fn until_series(hawser: &Hawser, start: &str, count: usize) {
    eventually(&format!("{count} series start with {start}"), async || {
        let text = hawser.probe("/metrics").send().await.text();
        let found = text.lines().filter(|line| line.starts_with(start)).count();
        (found == count).then_some(()).ok_or(format!("{found} do"))
    })
    .await
}

#[tokio::test]
async fn a_route_and_an_ingress_of_one_name_and_host_are_told_apart() {
    let world = World::new().await;
    let (gateways, _web) = (Gateways::new(&world).await, world.app("web").await);
    let mut https = listener("HTTPS", 443);
    https["tls"] = json!({"certificateRefs": [{"name": "tls"}]});
    let front = gateways.gateway("front", &[listener("HTTP", 80), https]);
    let route = http_route("site", "front", "a.test", "web");
    let secret = tls_secret("tls", &Pair::new("a", &["a.test"]));
    world.apply_all([secret, front.clone(), route.clone()]).await;
    world.apply(world.ingress("site").prefix("a.test/", "web")).await;
    let hawser = gateways.hawser(&[]).await;
    hawser.get("http://a.test/old").until("web").await;
    gateways.get("front", 80, "http://a.test/new").await.until("web").await;
    gateways.get("front", 443, "https://a.test/new").await.until("web").await;

    let name = &world.name;
    let named = format!("kind=HTTPRoute route=site gateway={name}/front");
    hawser.logs_access(&["/new", "ingress=- ", &named]).await;
    assert!(hawser.logs_access(&["/old", "ingress=site"]).await.trim_end().ends_with("reason=-"));
    let requests = |origin: &str| {
        format!(
            r#"hawser_requests_total{{namespace="{name}",{origin},service="web",host="a.test",status="200""#
        )
    };
    let of_route = requests(&format!(r#"kind="HTTPRoute",route="site",gateway="{name}/front""#));
    let expiry = format!(
        r#"hawser_certificate_expiry_timestamp_seconds{{namespace="{name}",secret="tls",host="*",gateway="{name}/front"}}"#
    );
    until_series(&hawser, &of_route, 1).await;
    until_series(&hawser, &expiry, 1).await;

    world.delete(route).await;
    until_series(&hawser, &of_route, 0).await;
    world.delete(front).await;
    until_series(&hawser, &expiry, 0).await;
    until_series(&hawser, &requests(r#"ingress="site""#), 1).await;
}
