//! Spans of Gateways' routes.

use hawser_e2e::World;
use hawser_e2e::collector::Collector;
use hawser_e2e::gateway::{Gateways, listener};
use hawser_e2e::objects::config_map;
use hawser_e2e::pod::unused_address;
use serde_json::json;

use super::routes::{at, filtered, open, route};
use crate::tracing::{
    PARENT, TRACE, assert_has, context_at_pod, settings, traceparent_of, within_trace,
};

#[tokio::test]
async fn a_route_is_traced_as_the_settings_say_unless_its_extension_says_otherwise() {
    let (world, address) = (World::new().await, unused_address());
    let (gateways, _web) = (Gateways::new(&world).await, world.app("web").await);
    let collector = Collector::at(address).await;
    let keys = [("enable-opentelemetry", "true"), ("log-format-escape-json", "true")];
    world.apply(settings(&address.to_string(), &keys)).await;
    let mut hawser = gateways.hawser(&[&format!("--configmap={}/settings", world.name)]).await;
    open(&gateways, &mut hawser, &[listener("HTTP", 80)]).await;
    let extended = |name: &str| {
        let reference = json!({"group": "", "kind": "ConfigMap", "name": name});
        filtered(&format!("/{name}"), "ExtensionRef", reference)
    };
    let rules = [at("/cart", "web", json!({})), extended("off"), extended("own")];
    let own = [
        ("opentelemetry-trust-incoming-span", "false"),
        ("opentelemetry-operation-name", "$hawser_route"),
    ];
    world
        .apply_all([
            config_map("off", &[("enable-opentelemetry", "false")]),
            config_map("own", &own),
            route("HTTPRoute", "site", &["a.test"], &rules),
        ])
        .await;
    for path in ["cart", "off", "own"] {
        hawser.get(&format!("http://a.test/{path}")).until("web").await;
    }
    let get = |path: &str| within_trace(hawser.get(&format!("http://a.test{path}")), "01");

    assert_eq!(context_at_pod(get("/off/1")).await[0], format!("00-{TRACE}-{PARENT}-01"));
    let at_pod = context_at_pod(get("/cart/1")).await;
    let span = collector.span_at("/cart/1").await;
    assert_eq!(at_pod, [traceparent_of(&span), "a=1".to_owned()]);
    assert_has(
        &span,
        json!({
            "name": "GET /cart", "trace_id": TRACE, "parent_id": PARENT, "hawser.route.kind": "HTTPRoute",
            "hawser.route.name": "site", "hawser.gateway": format!("{}/front", world.name),
        }),
    );
    let line = serde_json::from_str(&hawser.logs_access(&["/cart/1"]).await).unwrap();
    assert_has(&line, json!({"kind": "HTTPRoute", "trace_id": TRACE}));

    get("/own/1").send().await;
    assert_has(&collector.span_at("/own/1").await, json!({"name": "site", "parent_id": ""}));
    get("/lost").send().await;
    assert_has(
        &collector.span_at("/lost").await,
        json!({"name": "GET", "hawser.reason": "no_route"}),
    );
    assert_eq!((collector.spans_at("/off/1").len(), hawser.loads().await), (0, 1.0));
}
