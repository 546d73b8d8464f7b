//! BackendTLSPolicy's `subjectAltNames`, for which Hawser makes the TLS connections itself.

use hawser_e2e::certificates::{Authority, Pair, acceptor_of};
use hawser_e2e::client::Request;
use hawser_e2e::gateway::{Gateways, http_route, listener, object};
use hawser_e2e::load::Load;
use hawser_e2e::objects::{config_map, service, service_with, slice, slice_at, tls_secret};
use hawser_e2e::pod::{AUTHORITY, PORT, unused_address};
use hawser_e2e::wait::until_equal;
use hawser_e2e::{Pod, World, eventually, grpc};
use serde_json::{Value, json};

const SPIFFE_ID: &str = "spiffe://cluster.test/shop";

fn policy(service: &str, names: &[&str]) -> Value {
    let names = names.iter().map(|name| match name.contains("://") {
        true => json!({"type": "URI", "uri": name}),
        false => json!({"type": "Hostname", "hostname": name}),
    });
    let validation = json!({
        "hostname": "sni.test",
        "caCertificateRefs": [{"group": "", "kind": "ConfigMap", "name": "ca"}],
        "subjectAltNames": Vec::from_iter(names),
    });
    let targets = json!([{"group": "", "kind": "Service", "name": service}]);
    object("BackendTLSPolicy", service, json!({"targetRefs": targets, "validation": validation}))
}

fn trust(authorities: &[&str]) -> Value {
    config_map("ca", &[("ca.crt", &authorities.concat())])
}

/// Routes `NAME.test` to the Service of that name, under a policy that wants one of `names`.
async fn publish(gateways: &Gateways<'_>, name: &str, names: &[&str]) -> Request {
    gateways.world.apply(policy(name, names)).await;
    gateways.world.apply(http_route(name, "edge", &format!("{name}.test"), name)).await;
    gateways.get("edge", 80, &format!("http://{name}.test/")).await
}

async fn with_gateway(world: &World) -> Gateways<'_> {
    let gateways = Gateways::new(world).await;
    world.apply(gateways.gateway("edge", &[listener("HTTP", 80)])).await;
    gateways
}

/// A Service whose one pod presents this certificate.
async fn app(world: &World, name: &str, pair: &Pair) -> Pod {
    let pod = Pod::presenting(name, acceptor_of(pair)).await;
    world.apply_all([service(name), slice(name, [&pod])]).await;
    pod
}

#[tokio::test]
async fn a_pod_is_reached_only_with_a_current_trusted_certificate_that_holds_a_listed_name() {
    let world = World::new().await;
    let gateways = with_gateway(&world).await;
    let hawser = gateways.hawser(&[]).await;
    let (ca, stranger) = (Authority::new("Shop"), Authority::new("Shop"));
    let own = Pair::with_key("own", "shop.test", "genpkey -algorithm RSA");
    world.apply(trust(&[&ca.pem(), &own.chain])).await;
    let issue = |name| ca.issue("pod", &[name]);
    let no_name = Some("none of the policy's subjectAltNames");
    for (name, pair, wanted, cause) in [
        ("dns", issue("shop.test"), &["other.test", "shop.test"][..], None),
        ("wildcard", issue("*.shop.test"), &["a.shop.test"], None),
        ("uri", issue(SPIFFE_ID), &["shop.test", SPIFFE_ID], None),
        ("self-signed", own.clone(), &["shop.test"], None),
        ("other-dns", issue("other.test"), &["shop.test"], no_name),
        ("only-sni", issue("sni.test"), &["shop.test"], no_name),
        ("only-common-name", ca.issue("shop.test", &[]), &["shop.test"], no_name),
        ("other-uri", issue("spiffe://cluster.test/shop2"), &[SPIFFE_ID], no_name),
        ("other-ca", stranger.issue("pod", &["shop.test"]), &["shop.test"], Some("authority")),
        ("too-old", ca.issue_expired_for("shop.test"), &["shop.test"], Some("expired")),
    ] {
        let pod = app(&world, name, &pair).await;
        let request = publish(&gateways, name, wanted).await;
        let Some(cause) = cause else {
            assert_eq!(request.until(name).await.echo().header(":sni").unwrap(), "sni.test");
            continue;
        };
        request.until("502").await;
        for _ in 0..5 {
            assert_eq!(request.clone().post(100).outcome().await, "502", "{name}");
        }
        let backend = format!("/{name}:");
        hawser.logs(&["WARN", &backend, &pod.ip.to_string(), cause]).await;
        assert!(hawser.log().matches(&backend).count() < 5, "{}", hawser.log());
        assert_eq!(pod.requests(), 0, "{name}");
    }
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn authorities_and_pods_change_under_load_and_a_dropped_authority_ends_open_connections() {
    let world = World::new().await;
    let gateways = with_gateway(&world).await;
    let (old_ca, new_ca) = (Authority::new("Old"), Authority::new("New"));
    world.apply(trust(&[&old_ca.pem()])).await;
    let old = app(&world, "shop", &old_ca.issue("pod", &["shop.test"])).await;
    let new = Pod::presenting("new", acceptor_of(&new_ca.issue("pod", &["shop.test"]))).await;
    // These servers come with the load, and the later ones by commands.
    world
        .apply_all([
            policy("shop", &["shop.test"]),
            http_route("shop", "edge", "shop.test", "shop"),
        ])
        .await;
    let hawser = gateways.hawser(&[]).await;
    let request = gateways.get("edge", 80, "http://shop.test/").await;
    request.until("shop").await;

    let load = Load::start([request.clone()]).await;
    let backends = async || hawser.runtime().ask("show backend").await;
    let before = backends().await;
    world.apply(trust(&[&old_ca.pem(), &new_ca.pem()])).await;
    until_equal("whether the bundle has changed", true, async || backends().await != before).await;
    world.apply(slice("shop", [&old, &new])).await;
    request.until("new").await;
    world.apply(slice("shop", [&new])).await;
    until_equal("the old pod's connections", 0, async || old.open_connections()).await;
    load.finish_with_only(&["shop", "new"]).await;

    world.apply(trust(&[&old_ca.pem()])).await;
    request.until("502").await;
    until_equal("the new pod's connections", 0, async || new.open_connections()).await;
    let sockets = || {
        let files = std::fs::read_dir(hawser.state_dir()).unwrap().flatten();
        files.filter(|file| file.file_name().to_string_lossy().starts_with("p-")).count()
    };
    until_equal("the sockets for pods", 1, async || sockets()).await;
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn the_gateways_certificate_is_presented_and_clients_share_connections() {
    let world = World::new().await;
    let gateways = Gateways::new(&world).await;
    let mut gateway = gateways.gateway("edge", &[listener("HTTP", 80)]);
    gateway["spec"]["tls"] = json!({"backend": {"clientCertificateRef": {"name": "client"}}});
    let client = |name| tls_secret("client", &AUTHORITY.issue(name, &[]));
    world.apply_all([gateway, client("first"), trust(&[&AUTHORITY.pem()])]).await;
    let (hawser, pod) = (gateways.hawser(&[]).await, world.app("shop").await);
    let request = publish(&gateways, "shop", &["pod.test"]).await;
    assert_eq!(request.until("shop").await.echo().header(":client").unwrap(), "first");

    // HAProxy gives a shared connection to any request of a client but its first.
    for _ in 0..20 {
        let mut connection = request.connect().await.unwrap();
        for _ in 0..2 {
            assert_eq!(connection.send(&request).await.unwrap().outcome(), "shop");
        }
    }
    assert!(pod.open_connections() < 10, "{}", pod.open_connections());
    assert_eq!(request.clone().post(5 << 20).send().await.echo().body_bytes, 5 << 20);
    assert!(request.clone().header("x-pad", "5000000").send().await.body.len() > 5_000_000);
    assert!(request.websocket().await.echoes().await);

    world.apply(client("second")).await;
    until_equal("the client's name", "second", async || {
        request.send().await.echo().header(":client").unwrap()
    })
    .await;
    world.apply(tls_secret("client", &Authority::new("Stranger").issue("third", &[]))).await;
    request.until("502").await;
    hawser.logs(&["WARN", "BackendTLSPolicy", "alert"]).await;
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn grpc_and_tcp_pass_through_the_same_checks() {
    let world = World::new().await;
    let gateways = Gateways::new(&world).await;
    let pod = Pod::start("shop").await;
    let ports = json!([{"name": "http", "port": 80, "targetPort": PORT}]);
    let spec = json!({
        "parentRefs": [{"name": "edge"}], "rules": [{"backendRefs": [{"name": "shop", "port": 80}]}],
    });
    world
        .apply_all([
            gateways.gateway("edge", &[listener("HTTP", 80), listener("TCP", 5432)]),
            service_with("shop", json!({"ports": ports})),
            slice("shop", [&pod]),
            trust(&[&AUTHORITY.pem()]),
            policy("shop", &["pod.test"]),
            object("GRPCRoute", "shop", spec.clone()),
            object("TCPRoute", "shop", spec),
        ])
        .await;
    let _hawser = gateways.hawser(&[]).await;
    let call = gateways.get("edge", 80, "http://shop.test/").await.http2();
    call.until("shop").await;
    grpc::converse(call.clone(), "shop.test", 3).await.unwrap();
    let tcp = gateways.get("edge", 5432, "http://shop.test/").await;
    assert_eq!(tcp.until("shop").await.echo().header(":sni").unwrap(), "sni.test");

    world.apply(policy("shop", &["other.test"])).await;
    call.until("502").await;
    until_equal("whether TCP fails", true, async || tcp.try_send().await.is_err()).await;
}

#[tokio::test]
async fn a_failing_pod_is_left_out_until_its_handshake_succeeds() {
    let world = World::new().await;
    let gateways = with_gateway(&world).await;
    let hawser = gateways.hawser(&[]).await;
    let (good, late) = (Pod::start("good").await, unused_address());
    world
        .apply_all([trust(&[&AUTHORITY.pem()]), service("shop"), slice_at("shop", [good.ip, late])])
        .await;
    let request = publish(&gateways, "shop", &["pod.test"]).await;
    request.until("good").await;
    eventually("the pod is ejected", async || {
        assert_eq!(request.outcome().await, "good");
        (hawser.metric("hawser_ejected_endpoints").await == 1.0).then_some(()).ok_or(hawser.log())
    })
    .await;
    for _ in 0..10 {
        assert_eq!(request.clone().post(10).outcome().await, "good");
    }
    let _late = Pod::at("late", late, PORT).await;
    request.until("late").await;
}
