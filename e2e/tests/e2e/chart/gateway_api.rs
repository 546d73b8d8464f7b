//! What `gatewayAPI` adds to a release.

use std::collections::BTreeSet;

use hawser_e2e::World;
use hawser_e2e::control_plane::ControlPlane;
use hawser_e2e::gateway::{RELEASE, install_crds, object};
use serde_json::{Value, json};

use super::helm::{helm, values_file};
use super::rendering::Rendered;

const WITH_CRDS: [&str; 2] = ["--api-versions", "gateway.networking.k8s.io/v1/GatewayClass"];
const ENABLED: &str = "gatewayAPI: {enabled: true}";

/// Each right as `PLACE RESOURCE VERB`, where the place is `cluster`, `own` or a namespace.
async fn rights(world: &World, values: &str) -> BTreeSet<String> {
    let mut all = BTreeSet::new();
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
    for role in Rendered::in_namespace(world, &WITH_CRDS, values).await.0 {
        let place = role["metadata"]["namespace"].as_str().unwrap_or("cluster");
        let place = if place == world.name { "own" } else { place };
        for rule in items(&role["rules"]) {
            for resource in items(&rule["resources"]) {
                let verbs = items(&rule["verbs"]).into_iter();
                all.extend(verbs.map(|verb| format!("{place} {resource} {verb}").replace('"', "")));
            }
        }
    }
    all
}

/// The rights that turning Gateway API on adds to these values.
async fn added_rights(others: &str, gateway_api: &str) -> BTreeSet<String> {
    let world = World::new().await;
    let with = format!("{others}\ngatewayAPI: {{enabled: true, {gateway_api}}}");
    &rights(&world, &with).await - &rights(&world, others).await
}

fn each(place: &str, resources: &str, verbs: &str) -> BTreeSet<String> {
    let of = |resource| verbs.split(' ').map(move |verb| format!("{place} {resource} {verb}"));
    resources.split(' ').flat_map(of).collect()
}

const KINDS: &str =
    "gateways listenersets httproutes grpcroutes tlsroutes tcproutes udproutes backendtlspolicies";

fn reading(place: &str) -> BTreeSet<String> {
    each(place, &format!("{KINDS} referencegrants"), "list watch")
}

fn writing_status(place: &str) -> BTreeSet<String> {
    each(place, &format!("{}/status", KINDS.replace(' ', "/status ")), "patch")
}

fn union<const N: usize>(sets: [BTreeSet<String>; N]) -> BTreeSet<String> {
    sets.into_iter().flatten().collect()
}

#[tokio::test]
async fn while_gateway_api_is_off_its_other_values_change_nothing() {
    let install =
        [&["install", "--dry-run=client"][..], &["--set=gatewayAPI.enabled=false"]].concat();
    let off = helm(&install, &values_file("gateway-api")).await;
    assert!(off.code == 0 && !off.out.to_lowercase().contains("gateway"), "{off:?}");
    let template = [&["template", "--set=gatewayAPI.enabled=false"][..], &WITH_CRDS].concat();
    let without = helm(&template, "controller: {networkPolicy: {enabled: true}}").await;
    assert_eq!(helm(&template, &values_file("gateway-api")).await.out, without.out);
}

#[tokio::test]
async fn each_gateway_value_becomes_a_flag_that_hawser_accepts() {
    let world = World::new().await;
    let chart = Rendered::in_namespace(&world, &WITH_CRDS, &values_file("gateway-api")).await;
    let flags = [
        ("enable-gateway-api", "true"),
        ("gateway-controller-name", "hawser.dev/gateway-edge"),
        ("gateway-shared-class", "edge-shared"),
        ("gateway-pod-selector", "hawser.dev/controller=hawser"),
        ("gateway-ports", "21000-21501"),
        ("gateway-proxy-protocol", "true"),
        ("gateway-service-type", "NodePort"),
        (
            "gateway-service-annotations",
            r#"{"lb.example/internal":"true","lb.example/zones":"a,b"}"#,
        ),
        ("gateway-allowed-annotations", "dns.example/,lb.example/size"),
        ("gateway-allowed-labels", "team"),
        ("gateway-max-balancers-per-namespace", "0"),
        ("gateway-infrastructure-services", "true"),
    ];
    for (name, value) in flags {
        assert_eq!(chart.flag(name), Some(value), "{name}");
    }
    // The flags before `--version` are parsed, and nothing starts.
    let given = flags.map(|(name, value)| format!("--{name}={value}"));
    let arguments = Vec::from_iter(given.iter().map(String::as_str).chain(["--version"]));
    hawser_e2e::command::hawser(&arguments, "").await.says(0, &["hawser"]);

    assert_eq!(chart.pod("hawser")["metadata"]["labels"]["hawser.dev/controller"], "hawser");
    for class in ["edge", "edge-shared"] {
        let controller = &chart.get("GatewayClass", class)["spec"]["controllerName"];
        assert_eq!(controller, "hawser.dev/gateway-edge");
    }
    let pools = json!([
        {"protocol": "TCP", "port": 21000, "endPort": 21399},
        {"protocol": "UDP", "port": 21400, "endPort": 21499},
    ]);
    assert_eq!(chart.get("NetworkPolicy", "hawser")["spec"]["ingress"][1]["ports"], pools);
}

#[tokio::test]
async fn gateway_api_writes_services_only_in_the_releases_namespace() {
    let wanted = union([
        each("cluster", "gatewayclasses namespaces", "list watch"),
        each("cluster", "gatewayclasses/status", "patch"),
        reading("cluster"),
        writing_status("cluster"),
        each("own", "services", "create patch delete"),
    ]);
    assert_eq!(added_rights("", "").await, wanted);
}

#[tokio::test]
async fn gateway_api_without_status_only_reads() {
    let wanted =
        union([each("cluster", "gatewayclasses namespaces", "list watch"), reading("cluster")]);
    let others = "controller: {extraArgs: {update-status: false}}";
    assert_eq!(added_rights(others, "infrastructureServices: true").await, wanted);
}

#[tokio::test]
async fn a_confined_release_gets_nothing_cluster_wide_for_gateway_api() {
    let others = "rbac: {scope: true}\ncontroller: {scope: {enabled: true, namespace: shop}, \
                  extraArgs: {publish-status-address: 192.0.2.1}}";
    let wanted = union([
        reading("shop"),
        writing_status("shop"),
        each("shop", "services", "create patch delete"),
        each("own", "services", "list watch create patch delete"),
    ]);
    assert_eq!(added_rights(others, "infrastructureServices: true").await, wanted);
    let template = [&["template"][..], &WITH_CRDS].concat();
    let rendered = helm(&template, &format!("{others}\n{ENABLED}")).await;
    assert!(rendered.code == 0 && !rendered.out.contains("kind: GatewayClass"), "{rendered:?}");
}

#[tokio::test]
async fn the_notes_and_the_manual_give_the_same_commands_for_gateway_api() {
    let install = ["install", "--dry-run=client", "--namespace=hawser"];
    let notes =
        helm(&install, "{gatewayAPI: {enabled: true}, controller: {hostNetwork: true}}").await;
    notes.says(0, &["a node's ports 20000-24999"]);
    for start in ["kubectl delete services", "kubectl apply --server-side"] {
        let command =
            notes.out.lines().map(str::trim).find(|line| line.starts_with(start)).unwrap();
        assert!(include_str!("../../../../docs/install.md").contains(command), "{command}");
    }
}

#[tokio::test]
async fn the_chart_installs_without_the_crds_and_an_upgrade_then_adds_the_gateway_class() {
    let (_plane, world) = ControlPlane::new().await;
    let kubeconfig = format!("--kubeconfig={}", world.kubeconfig.display());
    let release =
        async |verb| helm(&[verb, &kubeconfig, "--namespace", &world.name], ENABLED).await;
    release("install").await.says(0, &["lacks Gateway API's CRDs", "Then run `helm upgrade`"]);

    install_crds(&world, RELEASE).await;
    let class = object("GatewayClass", "hawser", Value::Null);
    // The API server's discovery lists a new kind a moment after it serves it.
    let stored = hawser_e2e::eventually("an upgrade adds the class", async || {
        let upgraded = release("upgrade").await;
        world.read(class.clone()).await.ok_or(format!("{upgraded:?}"))
    });
    assert_eq!(stored.await["spec"]["controllerName"], "hawser.dev/gateway");
    let deployment = world.api("apps/v1", "Deployment").get("hawser").await.unwrap();
    assert_eq!(deployment.metadata.generation, Some(1), "the pods would have restarted");
}
