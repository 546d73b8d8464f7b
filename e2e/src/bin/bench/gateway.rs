//! HTTPRoutes on one Gateway, beside Traefik's Gateway provider.

use std::time::{Duration, Instant};

use futures::{StreamExt, TryStreamExt};
use hawser_e2e::gateway::{
    GROUP, Gateways, RELEASE, V1, http_route, install_crds, listener, object,
};
use hawser_e2e::load::Load;
use hawser_e2e::objects::slice_at;
use hawser_e2e::{World, free_ports};
use kube::api::{
    Api, ApiResource, DynamicObject, GroupVersionKind, ListParams, Patch, PatchParams, WatchEvent,
    WatchParams,
};
use serde_json::{Value, json};

use crate::fleet::{Fleet, SPARES, TIME_BOX, certificate, pods, ready_slice, service};
use crate::latency::{PAUSE, Samples};
use crate::subject::Subject;

const TRAEFIK: &str = "traefik.io/gateway-controller";
const LISTENER_SETS: usize = 2500;
const BURST: usize = 1000;

pub fn route(fleet: &Fleet, name: &str, service: &str) -> Value {
    let mut route = http_route(name, "front", &format!("{name}.test"), service);
    route["spec"]["parentRefs"][0]["namespace"] = fleet.world.name.as_str().into();
    route
}

pub fn front(class: &str, port: u16) -> Value {
    let mut listener = listener("HTTP", port);
    listener["allowedRoutes"] = json!({"namespaces": {"from": "All"}});
    object("Gateway", "front", json!({"gatewayClassName": class, "listeners": [listener]}))
}

pub async fn measure_all(routes: usize) {
    install_crds(&World::new().await, RELEASE).await;
    let fleet = Fleet::of(routes, |fleet, number| {
        let name = format!("r{number}");
        vec![service(&name), ready_slice(&name), route(fleet, &name, &name)]
    })
    .await;
    let (floor, _) = new_routes(&fleet, None).await;

    println!("\n## gateway: Hawser, at {routes} HTTPRoutes");
    let gateways = Gateways::with_pool_size(&fleet.world, 1000).await;
    fleet.world.apply(front(&fleet.world.name, 80)).await;
    let mut hawser = Subject::launched(gateways.launch(&[])).await;
    hawser.ports.0 = gateways.port("front", 80).await;
    measure(&fleet, &hawser, &floor).await;
    let load = Load::start([hawser.get("http://r1.test/")]).await;
    for round in 0..100 {
        churn(&fleet, &hawser, round).await;
    }
    let outcomes = load.finish().await;
    let requests: usize = outcomes.values().sum();
    println!(
        "1000 mixed changes under load: {} of {requests} requests failed",
        requests - outcomes["200"]
    );
    println!("reloads: {}", hawser.metric("hawser_reloads_total").await.unwrap() - 1.0);
    println!("memory after all that: {}", hawser.memory());
    burst(&fleet).await;
    listener_sets(&fleet, &gateways, &hawser).await;
    drop(hawser);

    println!("\n## gateway: Traefik, at {routes} HTTPRoutes");
    let port = free_ports(2);
    fleet.world.apply(object("GatewayClass", "traefik", json!({"controllerName": TRAEFIK}))).await;
    fleet.world.apply(front("traefik", port)).await;
    write_traefiks_status(&fleet).await;
    let flags = ["--providers.kubernetesgateway"];
    measure(&fleet, &Subject::traefik_at(&fleet, port, &flags).await, &floor).await;
}

async fn measure(fleet: &Fleet, subject: &Subject, floor: &Samples) {
    println!("start to ready: {:.2?}", subject.start);
    // Each route gets its status first.
    let mut before = subject.cpu();
    for _ in 0..60 {
        tokio::time::sleep(Duration::from_secs(3)).await;
        if subject.cpu() - std::mem::replace(&mut before, subject.cpu()) < Duration::from_millis(30)
        {
            break;
        }
    }
    println!("memory: {}", subject.memory());
    let (served, reported) = new_routes(fleet, Some(subject)).await;
    println!("new HTTPRoute: {}", served.against(floor));
    println!("its status: {}", reported.against(floor));
}

/// The times until each new route is served, and until it has a status.
async fn new_routes(fleet: &Fleet, subject: Option<&Subject>) -> (Samples, Samples) {
    let api = fleet.world.api(V1, "HTTPRoute");
    let version =
        api.list(&ListParams::default().limit(1)).await.unwrap().metadata.resource_version.unwrap();
    let mut events = api.watch(&WatchParams::default(), &version).await.unwrap().boxed();
    let (mut served, mut reported, started) =
        (Samples::default(), Samples::default(), Instant::now());
    let mut written_routes = Vec::new();

    for number in (fleet.routes..fleet.routes + SPARES).take_while(|_| started.elapsed() < TIME_BOX)
    {
        let name = format!("r{number}");
        let mut client = match subject.map(|subject| subject.get(&format!("http://{name}.test/"))) {
            Some(request) => Some((request.connect().await.unwrap(), request)),
            None => None,
        };
        let (is_seen, written) = (tokio::sync::Notify::new(), Instant::now());
        let watch = async {
            let mut seen = None;
            loop {
                let (WatchEvent::Added(route) | WatchEvent::Modified(route)) =
                    events.try_next().await.unwrap().unwrap()
                else {
                    continue;
                };
                if route.metadata.name.as_ref() == Some(&name) {
                    let seen = *seen.get_or_insert(written.elapsed());
                    is_seen.notify_one();
                    if subject.is_none() || !route.data["status"].is_null() {
                        return (seen, written.elapsed());
                    }
                }
            }
        };
        let ask = async {
            is_seen.notified().await;
            while let Some((connection, request)) = &mut client
                && connection.send(request).await.unwrap().status != 200
            {
                // Asking more often would take the processor time that is being measured.
                if written.elapsed() > 2 * PAUSE {
                    tokio::time::sleep(written.elapsed() / 20).await;
                }
            }
            written.elapsed()
        };
        let (route, (seen, has_status), is_served) =
            tokio::join!(fleet.world.apply(route(fleet, &name, &name)), watch, ask);
        served.add(seen, is_served);
        reported.add(seen, has_status);
        written_routes.push(route);
        tokio::time::sleep(PAUSE).await;
    }
    for route in written_routes {
        fleet.world.delete(route).await;
    }
    (served, reported)
}

/// Ten changes of every kind, which leave nothing behind. `r1.test` stays served throughout.
async fn churn(fleet: &Fleet, hawser: &Subject, round: usize) {
    let name = format!("c{round}");
    let (plain, mut conditional, mut split) =
        (route(fleet, &name, &name), route(fleet, &name, &name), route(fleet, "r1", "r1"));
    conditional["spec"]["rules"][0]["matches"] = json!([{"method": "GET"}]);
    split["spec"]["rules"][0]["backendRefs"] =
        json!([{"name": "r1", "port": 80, "weight": 1 + round}, {"name": "r2", "port": 80}]);
    for object in [
        service(&name),
        slice_at(&name, pods(0)),
        plain.clone(),
        slice_at("r1", pods(1 + round)),
        conditional,
        split,
    ] {
        fleet.world.apply(object).await;
    }
    hawser.get(&format!("http://{name}.test/")).until("200").await;
    fleet.world.apply(route(fleet, "r1", "r1")).await;
    for object in [plain, service(&name), slice_at(&name, [])] {
        fleet.world.delete(object).await;
    }
}

async fn burst(fleet: &Fleet) {
    let routes = Vec::from_iter((0..BURST).map(|number| route(fleet, &format!("b{number}"), "r1")));
    fleet.world.apply_all(routes.clone()).await;
    let (written, gateway) = (Instant::now(), front(&fleet.world.name, 80));
    while fleet.world.read(gateway.clone()).await.unwrap()["status"]["listeners"][0]["attachedRoutes"]
        != fleet.routes + BURST
    {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    println!("{BURST} new routes are counted {:.0?} after the last write", written.elapsed());
    for route in routes {
        fleet.world.delete(route).await;
    }
}

/// Each set has an HTTPS listener with a certificate of its own.
async fn listener_sets(fleet: &Fleet, gateways: &Gateways<'_>, hawser: &Subject) {
    let mut gateway = front(&fleet.world.name, 80);
    gateway["spec"]["allowedListeners"] = json!({"namespaces": {"from": "Same"}});
    fleet.world.apply(gateway).await;
    let names = Vec::from_iter((0..=LISTENER_SETS).map(|number| format!("s{number}")));
    fleet.world.apply_all(names.iter().map(|name| certificate(name))).await;
    let set = |name: &String| {
        let mut listener = listener("HTTPS", 443);
        (listener["hostname"], listener["tls"]) =
            (format!("{name}.test").into(), json!({"certificateRefs": [{"name": name}]}));
        object(
            "ListenerSet",
            name,
            json!({"parentRef": {"name": "front"}, "listeners": [listener]}),
        )
    };
    for (what, batch) in [
        ("2500 ListenerSets are", &names[..LISTENER_SETS]),
        ("one more is", &names[LISTENER_SETS..]),
    ] {
        fleet.world.apply_all(batch.iter().map(set)).await;
        let (written, last) = (Instant::now(), batch.last().unwrap());
        gateways
            .get("front", 443, &format!("https://{last}.test/"))
            .await
            .until_certificate(last)
            .await;
        println!("{what} served {:.0?} after the last write", written.elapsed());
        tokio::time::sleep(Duration::from_secs(10)).await;
    }
    println!("memory with them: {}", hawser.memory());
}

/// Traefik writes five statuses a second, and serves nothing until it has written them all.
async fn write_traefiks_status(fleet: &Fleet) {
    let (client, kind) = (
        &fleet.world.client,
        ApiResource::from_gvk(&GroupVersionKind::gvk(GROUP, "v1", "HTTPRoute")),
    );
    let routes = Api::<DynamicObject>::all_with(client.clone(), &kind)
        .list(&ListParams::default())
        .await
        .unwrap();
    let write = async |route: DynamicObject| {
        let conditions = ["Accepted", "ResolvedRefs"].map(|name| {
            json!({
                "type": name, "status": "True", "reason": name, "message": "",
                "observedGeneration": route.metadata.generation, "lastTransitionTime": "2026-01-01T00:00:00Z",
            })
        });
        let parent = json!({"parentRef": route.data["spec"]["parentRefs"][0], "controllerName": TRAEFIK, "conditions": conditions});
        let api = Api::<DynamicObject>::namespaced_with(
            client.clone(),
            route.metadata.namespace.as_ref().unwrap(),
            &kind,
        );
        let patch = Patch::Merge(json!({"status": {"parents": [parent]}}));
        api.patch_status(route.metadata.name.as_ref().unwrap(), &PatchParams::default(), &patch)
            .await
            .unwrap();
    };
    futures::stream::iter(routes).for_each_concurrent(8, write).await;
}
