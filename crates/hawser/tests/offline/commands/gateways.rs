//! `check`, `explain` and `render` on files with objects of Gateway API.

use hawser_e2e::command::{Ran, hawser};
use hawser_e2e::gateway::{http_route, listener, object};
use hawser_e2e::objects::{Ingress, config_map};
use serde_json::{Value, json};

async fn run(arguments: &[&str], objects: &[Value]) -> Ran {
    let input = String::from_iter(objects.iter().map(|object| format!("{object}\n")));
    hawser(&[arguments, &["-f", "-"]].concat(), input).await
}

fn gateway(name: &str, ports: &[u16]) -> Value {
    let listeners = Vec::from_iter(ports.iter().map(|port| listener("HTTP", *port)));
    object("Gateway", name, json!({"gatewayClassName": "hawser", "listeners": listeners}))
}

fn with_extension(mut route: Value, name: &str) -> Value {
    let reference = json!({"group": "", "kind": "ConfigMap", "name": name});
    route["spec"]["rules"][0]["filters"] =
        json!([{"type": "ExtensionRef", "extensionRef": reference}]);
    route
}

#[tokio::test]
async fn check_refuses_a_closed_route_even_without_its_gateway() {
    let route = with_extension(http_route("site", "front", "a.test", "web"), "guard");
    let guard = |ranges| config_map("guard", &[("whitelist-source-range", ranges)]);
    let works = run(&["check"], &[route.clone(), guard("10.0.0.0/8")]).await;
    works
        .says(0, &["works    HTTPRoute default/site", "Gateway default/front is not in the input"]);
    // Its keys are those of the settings too.
    assert!(!works.out.contains("ConfigMap default/guard"), "{}", works.out);

    let refused =
        run(&["check", "-o=json"], &[gateway("front", &[80]), route, guard("office")]).await;
    refused.says(1, &["extensionRef", "whitelist-source-range"]);
    let report = refused.json();
    assert_eq!(
        [&report["gateway_api"][1]["kind"], &report["gateway_api"][1]["verdict"]],
        ["HTTPRoute", "refused"]
    );
    assert_eq!(report["gateway_api_summary"], json!({"works": 1, "differs": 0, "refused": 1}));
}

#[tokio::test]
async fn check_passes_over_other_controllers_and_names_what_it_cannot_read() {
    let class = object("GatewayClass", "hawser", json!({"controllerName": "other.test/gateway"}));
    let istio = json!({"apiVersion": "networking.istio.io/v1", "kind": "Gateway", "metadata": {"name": "mesh"}});
    run(&["check"], &[class, istio, gateway("front", &[80])])
        .await
        .says(0, &["no Gateway of --gateway-controller-name: Gateway default/front\n"]);
    for (field, value, code, words) in [
        ("kind", json!("HttpRoute"), 2, "write HTTPRoute"),
        ("spec", json!(null), 2, "HTTPRoute default/site has no spec"),
        ("spec", json!({"parentRefs": [{"name": "front"}], "rules": 7}), 1, "spec.rules"),
    ] {
        let mut route = http_route("site", "front", "a.test", "web");
        route[field] = value;
        run(&["check"], &[route]).await.says(code, &[words]);
    }
}

#[tokio::test]
async fn explain_picks_the_gateway_and_port_from_the_url_or_the_flag() {
    let mut beta = http_route("beta", "front", "a.test", "next");
    beta["spec"]["rules"][0]["matches"] = json!([{"headers": [{"name": "X-Beta", "value": "1"}]}]);
    let objects = [
        gateway("front", &[80, 8080]),
        http_route("site", "front", "a.test", "web"),
        beta,
        http_route("only", "front", "b.test", "web"),
        Ingress::new("site", "nginx").prefix("a.test/", "old").0,
    ];
    let explain = async |more: &[&str]| run(&[&["explain"], more].concat(), &objects).await;
    explain(&["http://a.test/"])
        .await
        .says(0, &["Ingress      default/site", "Gateway default/front has this host too"]);
    explain(&["http://b.test/"]).await.says(0, &["HTTPRoute default/only", "default/front:80\n"]);
    explain(&["http://a.test:8080/", "-H", "X-Beta: 1"])
        .await
        .says(0, &["HTTPRoute default/beta", "header x-beta is \"1\""]);
    let report = explain(&["http://a.test/", "--gateway=default/front", "-o=json"]).await.json();
    let route = json!({"kind": "HTTPRoute", "name": "default/site", "gateway": "default/front"});
    assert_eq!([&report["ingress"], &report["route"]], [&Value::Null, &route]);
    explain(&["http://c.test/", "--gateway=default/front:8080"]).await.says(0, &["404: no rule"]);
    explain(&["https://a.test/", "--gateway=default/front"])
        .await
        .says(2, &["80 (http), 8080 (http)"]);
    explain(&["http://a.test/", "--gateway=front"]).await.says(2, &["write NAMESPACE/NAME"]);
}

#[tokio::test]
async fn render_gives_each_port_a_socket_and_says_when_there_is_none() {
    let objects = [gateway("front", &[80, 81]), http_route("site", "front", "a.test", "web")];
    run(&["render"], &objects).await.says(0, &[":20001", "default/site/HTTPRoute/default/front"]);
    run(&["render", "--gateway-ports=3000-3004"], &objects)
        .await
        .says(0, &["no socket is left for port 81"]);
}

#[tokio::test]
async fn on_the_shared_class_a_route_gets_its_host_once_no_ingress_has_it() {
    let objects = [
        gateway("front", &[80]),
        http_route("site", "front", "a.test", "web"),
        Ingress::new("site", "nginx").prefix("a.test/", "old").0,
    ];
    let shared = "--gateway-shared-class=hawser";
    run(&["check", shared], &objects)
        .await
        .says(0, &["differs  HTTPRoute default/site", "an Ingress serves a.test"]);
    let explain = ["explain", "http://a.test/", shared];
    run(&explain, &objects).await.says(0, &["Ingress      default/site"]);
    let moved = run(&explain, &objects[..2]).await;
    moved.says(0, &["HTTPRoute default/site of Gateway default/front"]);
    assert!(!moved.out.contains("Ingress"), "{}", moved.out);
}
