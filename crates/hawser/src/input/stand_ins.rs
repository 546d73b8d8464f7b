//! Gateways for the routes of files that do not hold their own, as an application's chart does not.

use std::collections::{BTreeMap, BTreeSet};

use hawser_model::QualifiedName;
use hawser_translate::{Kind, key_of};
use serde_json::{Value, json};

use super::gateway_objects::GatewayObject;

/// Names the stand-ins' class and Secret. Both are taken to be in order, like all that is left out.
const ABSENT: &str = "not-in-the-input";

/// Adds a Gateway that takes every route for each that is named and missing, and returns their names.
pub fn add(objects: &mut Vec<GatewayObject>) -> Vec<QualifiedName> {
    let gateways = objects.iter().filter(|object| object.kind == Kind::Gateway);
    let present = BTreeSet::from_iter(gateways.filter_map(|it| key_of(&it.metadata)));
    let mut missing = BTreeMap::<_, BTreeSet<Kind>>::new();
    for GatewayObject { kind, metadata, spec } in objects.iter_mut() {
        let parents = spec.get_mut("parentRefs").and_then(Value::as_array_mut);
        for parent in parents.into_iter().flatten() {
            let gateway = gateway_named(parent, metadata.namespace.as_deref());
            let Some(gateway) = gateway.filter(|it| !present.contains(it)) else { continue };
            missing.entry(gateway).or_default().insert(*kind);
            // The real listeners are unknown, so only a choice that the stand-in has is kept.
            let is_http = matches!(kind, Kind::HttpRoute | Kind::GrpcRoute);
            if let Some(fields) = parent.as_object_mut() {
                fields.retain(|name, value| match name.as_str() {
                    "sectionName" => is_http && (*value == "http" || *value == "https"),
                    "port" => is_http && (*value == 80 || *value == 443),
                    _ => true,
                });
            }
        }
    }
    objects.extend(missing.iter().map(|(key, kinds)| stand_in(key, kinds)));
    missing.into_keys().collect()
}

fn gateway_named(parent: &Value, own_namespace: Option<&str>) -> Option<QualifiedName> {
    let text = |field: &str| parent.get(field).and_then(Value::as_str);
    let is_gateway = text("kind").is_none_or(|kind| kind == "Gateway")
        && text("group").is_none_or(|group| group == Kind::GATEWAY_GROUP);
    let key = QualifiedName::new(text("namespace").or(own_namespace)?, text("name")?).ok();
    key.filter(|_| is_gateway)
}

fn stand_in(key: &QualifiedName, kinds: &BTreeSet<Kind>) -> GatewayObject {
    let all = [
        (None, "HTTP", 80, Value::Null),
        (None, "HTTPS", 443, json!({"certificateRefs": [{"name": ABSENT}]})),
        (Some(Kind::TlsRoute), "TLS", 8443, json!({"mode": "Passthrough"})),
        (Some(Kind::TcpRoute), "TCP", 9000, Value::Null),
        (Some(Kind::UdpRoute), "UDP", 9000, Value::Null),
    ];
    let needed = all.into_iter().filter(|(kind, ..)| kind.is_none_or(|it| kinds.contains(&it)));
    let listeners = Vec::from_iter(needed.map(|(_, protocol, port, tls)| {
        json!({
            "name": protocol.to_lowercase(), "protocol": protocol, "port": port, "tls": tls,
            "allowedRoutes": {"namespaces": {"from": "All"}},
        })
    }));
    let spec = json!({"gatewayClassName": ABSENT, "listeners": listeners});
    GatewayObject::new(Kind::Gateway, key, spec)
}
