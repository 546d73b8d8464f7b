//! Punctuation, line breaks and long values in every string of every kind.

use fastrand::Rng;
use hawser_e2e::certificates::Pair;
use hawser_e2e::control_plane::ControlPlane;
use hawser_e2e::gateway::{Gateways, RELEASE, crds, http_route, listener, object};
use hawser_e2e::load::Load;
use hawser_e2e::objects::{config_map, tls_secret};
use hawser_e2e::pod::{AUTHORITY, Echo};
use hawser_e2e::{World, eventually};
use serde_json::{Value, json};

use super::routes::{backend, ending_tls, filter, route};
use crate::hostile::hostile;

/// The API server would refuse most hostile text. Files and older CRDs do not, so these take anything.
async fn install_lenient_crds(world: &World) {
    for mut crd in crds(RELEASE) {
        for version in crd["spec"]["versions"].as_array_mut().unwrap() {
            version["schema"] = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
            version["additionalPrinterColumns"].take();
        }
        world.apply(crd).await;
    }
}

/// One object of each kind, with a value in every string field that Hawser reads.
fn specimens(gateways: &Gateways) -> Vec<Value> {
    let namespace = &gateways.world.name;
    let reference = |kind, name| json!({"group": "", "kind": kind, "name": name, "namespace": namespace, "port": 80});
    let headers = json!({"set": [{"name": "x-s", "value": "1"}], "add": [{"name": "x-t", "value": "1"}], "remove": ["x-u"]});
    let values = json!([{"type": "Exact", "name": "x-a", "value": "1"}, {"type": "RegularExpression", "name": "x-b", "value": "1"}]);
    let cors = json!({"allowOrigins": ["https://o.test"], "allowMethods": ["GET"], "allowHeaders": ["x-a"], "exposeHeaders": ["x-a"]});
    let filters = [
        filter("RequestHeaderModifier", headers.clone()),
        filter("ResponseHeaderModifier", headers),
        filter("URLRewrite", json!({"hostname": "b.test", "path": {"type": "ReplacePrefixMatch", "replacePrefixMatch": "/n"}})),
        filter("RequestMirror", json!({"backendRef": reference("Service", "web")})),
        filter("CORS", cors),
        filter("ExtensionRef", reference("ConfigMap", "extension")),
    ];
    let redirect = json!({"scheme": "https", "hostname": "b.test", "path": {"type": "ReplaceFullPath", "replaceFullPath": "/n"}});
    let rules = [
        json!({"name": "first", "matches": [{"path": {"type": "PathPrefix", "value": "/"}}], "filters": filters, "backendRefs": [reference("Service", "web")]}),
        json!({"matches": [{"path": {"type": "Exact", "value": "/r"}}], "filters": [filter("RequestRedirect", redirect)]}),
        json!({"matches": [{"path": {"value": "/c"}, "method": "GET", "headers": [values[0]], "queryParams": [values[0]]}], "backendRefs": [backend("web")]}),
        json!({
            "matches": [{"path": {"type": "RegularExpression", "value": "/p.*"}, "headers": [values[1]], "queryParams": [values[1]]}],
            "timeouts": {"request": "9s", "backendRequest": "9s"},
            "retry": {"backoff": "0s"},
        }),
    ];
    let mut http = route("HTTPRoute", "victim", &["h.test"], &rules);
    http["spec"]["parentRefs"] = json!([{"group": "gateway.networking.k8s.io", "kind": "Gateway", "namespace": namespace, "name": "front", "sectionName": "http-80"}]);
    let methods = ["Exact", "RegularExpression"].map(|kind| json!({"method": {"type": kind, "service": "s", "method": "m"}}));

    let mut secure = ending_tls("HTTPS", "s.test", "own");
    let selector = json!({"matchLabels": {"a": "b"}, "matchExpressions": [{"key": "a", "operator": "In", "values": ["b"]}]});
    secure["allowedRoutes"] = json!({"kinds": [{"kind": "HTTPRoute"}], "namespaces": {"from": "Selector", "selector": selector}});
    let mut gateway = gateways.gateway("victim", &[secure.clone()]);
    let validation = json!({"mode": "AllowValidOnly", "caCertificateRefs": [reference("ConfigMap", "ca")]});
    gateway["spec"]["tls"] = json!({"frontend": {"default": {"validation": validation}}, "backend": {"clientCertificateRef": reference("Secret", "own")}});
    gateway["spec"]["addresses"] = json!([{"type": "IPAddress", "value": "192.0.2.7"}]);
    gateway["spec"]["infrastructure"] = json!({"labels": {"a": "b"}, "annotations": {"a": "b"}});
    let validation = json!({
        "hostname": "pod.test",
        "caCertificateRefs": [reference("ConfigMap", "ca")],
        "subjectAltNames": [{"type": "Hostname", "hostname": "pod.test"}, {"type": "URI", "uri": "spiffe://a/b"}],
    });
    vec![
        http,
        route("GRPCRoute", "victim", &["g.test"], &[json!({"matches": methods, "backendRefs": [backend("web")]})]),
        route("TLSRoute", "victim", &["t.test"], &[json!({"backendRefs": [backend("web")]})]),
        gateway,
        object("ListenerSet", "victim", json!({"parentRef": {"name": "front"}, "listeners": [secure]})),
        object("ReferenceGrant", "victim", json!({"from": [reference("HTTPRoute", "")], "to": [reference("Service", "web")]})),
        object("BackendTLSPolicy", "victim", json!({"targetRefs": [{"kind": "Service", "name": "secure", "sectionName": "http"}], "validation": validation})),
    ]
}

/// The JSON pointer of every string below this value.
fn strings(value: &Value, pointer: String) -> Vec<String> {
    match value {
        Value::String(_) => vec![pointer],
        Value::Array(items) => items.iter().enumerate().flat_map(|(at, it)| strings(it, format!("{pointer}/{at}"))).collect(),
        Value::Object(fields) => fields.iter().flat_map(|(name, it)| strings(it, format!("{pointer}/{name}"))).collect(),
        _ => Vec::new(),
    }
}

#[tokio::test]
async fn whatever_any_string_of_any_kind_holds_stays_text_and_hurts_no_neighbour() {
    let (_plane, world) = ControlPlane::new().await;
    install_lenient_crds(&world).await;
    let (gateways, _pods) = (Gateways::unprepared(&world, 40), world.apps(["web", "secure", "neighbour"]).await);
    let mut passing = listener("TLS", 8443);
    passing["tls"] = json!({"mode": "Passthrough"});
    let mut front = gateways.gateway("front", &[listener("HTTP", 80), passing]);
    front["spec"]["allowedListeners"] = json!({"namespaces": {"from": "Same"}});
    let fixtures = [
        gateways.class(),
        front,
        http_route("neighbour", "front", "a.test", "neighbour"),
        http_route("secure", "front", "secure.test", "secure"),
        tls_secret("own", &Pair::new("own", &["s.test"])),
        config_map("ca", &[("ca.crt", &AUTHORITY.pem())]),
        config_map("extension", &[("affinity", "cookie")]),
    ];
    for object in fixtures.into_iter().chain(specimens(&gateways)) {
        eventually("the kind is served", async || world.try_apply(object.clone()).await.map_err(|it| it.to_string())).await;
    }
    let hawser = gateways.hawser(&[]).await;
    let get = async |url: &str| gateways.get("front", 80, url).await;
    get("http://h.test/").await.until("web").await;
    get("http://secure.test/").await.until("secure").await;
    let probes = [get("http://h.test/x").await.header("origin", "https://o.test"), get("http://h.test/r").await, get("http://h.test/c?x-a=1").await];
    let load = Load::start([get("http://a.test/").await]).await;

    let (mut random, mut tried) = (Rng::with_seed(3), 0);
    for specimen in specimens(&gateways) {
        for pointer in strings(&specimen["spec"], "/spec".to_owned()) {
            for keeps_its_start in [true, false] {
                let mut changed = specimen.clone();
                let field = changed.pointer_mut(&pointer).unwrap();
                let start = if keeps_its_start { field.as_str().unwrap() } else { "" };
                *field = format!("{start}{}", hostile(&mut random)).into();
                world.apply(changed).await;
                tried += 1;
                for probe in &probes {
                    let reply = probe.send().await;
                    let echo = serde_json::from_slice::<Echo>(&reply.body).ok();
                    assert_eq!(echo.and_then(|it| it.header("x-marker")).as_deref().or(reply.header("x-marker")), None, "{pointer}");
                }
            }
        }
        world.apply(specimen).await;
    }
    assert!(tried > 250, "only {tried} values were tried");
    get("http://h.test/").await.until("web").await;
    load.finish_with_only(&["neighbour"]).await;
    assert_eq!(hawser.loads().await, 1.0, "{}", hawser.log());
}
