//! What the chart makes of such values.

use hawser_e2e::World;
use hawser_e2e::command::run;
use kube::api::{DynamicObject, PostParams};
use serde_json::{Value, json};
use tokio::process::Command;

use super::helm::{CHART, helm, values_file};

pub struct Rendered(pub Vec<Value>);

impl Rendered {
    async fn new(name: &str) -> Self {
        Self::in_namespace(&World::new().await, &[], &values_file(name)).await
    }

    /// Also has the API server validate each namespaced object of a kind that it knows.
    pub async fn in_namespace(world: &World, flags: &[&str], values: &str) -> Self {
        let ran = helm(&[&["template", "--namespace", &world.name], flags].concat(), values).await;
        ran.says(0, &[]);
        let objects = serde_saphyr::from_str_multiple::<Value, Vec<_>>(&ran.out).unwrap();
        let trial = PostParams { dry_run: true, ..PostParams::default() };
        for object in objects.iter().filter(|it| it["metadata"]["namespace"] == world.name) {
            let (version, kind) =
                (object["apiVersion"].as_str().unwrap(), object["kind"].as_str().unwrap());
            if !["ScaledObject", "ServiceMonitor"].contains(&kind) {
                let object: DynamicObject = serde_json::from_value(object.clone()).unwrap();
                world.api(version, kind).create(&trial, &object).await.unwrap();
            }
        }
        Self(objects)
    }

    /// Null if there is no such object.
    pub fn get(&self, kind: &str, name: &str) -> &Value {
        let is_it = |it: &&Value| {
            it["kind"] == kind
                && it["metadata"]["name"].as_str().unwrap().split(':').next() == Some(name)
        };
        self.0.iter().find(is_it).unwrap_or(&Value::Null)
    }

    pub fn pod(&self, name: &str) -> &Value {
        &self.get("Deployment", name)["spec"]["template"]
    }

    pub fn flag(&self, name: &str) -> Option<&str> {
        let arguments = self.pod("hawser")["spec"]["containers"][0]["args"].as_array().unwrap();
        arguments.iter().find_map(|it| it.as_str()?.strip_prefix(&format!("--{name}=")))
    }
}

fn selects(selector: &Value, pod: &Value) -> bool {
    selector
        .as_object()
        .unwrap()
        .iter()
        .all(|(key, value)| pod["metadata"]["labels"][key] == *value)
}

#[tokio::test]
async fn the_default_backend_runs_behind_its_own_service_and_the_controller_uses_it() {
    let (chart, name) = (Rendered::new("error-pages").await, "hawser-defaultbackend");
    let namespace = chart.get("Service", name)["metadata"]["namespace"].as_str().unwrap();
    assert_eq!(chart.flag("default-backend-service").unwrap(), format!("{namespace}/{name}"));
    for (service, other) in [(name, "hawser"), ("hawser", name)] {
        let selector = &chart.get("Service", service)["spec"]["selector"];
        assert!(selects(selector, chart.pod(service)) && !selects(selector, chart.pod(other)));
    }
    let container = &chart.pod(name)["spec"]["containers"][0];
    assert_eq!(container["image"], "registry.example/error-pages:3.3.1");
    assert_eq!(container["args"], json!(["--theme=plain", "--verbose"]));
    assert_eq!(chart.get("ConfigMap", "pages")["data"]["404.html"], "Not here");
    assert!(chart.get("PodDisruptionBudget", name).is_object());
}

#[tokio::test]
async fn network_policies_admit_every_port_that_their_pods_serve() {
    let chart = Rendered::new("error-pages").await;
    for name in ["hawser", "hawser-defaultbackend"] {
        let (policy, pod) = (&chart.get("NetworkPolicy", name)["spec"], chart.pod(name));
        assert!(selects(&policy["podSelector"]["matchLabels"], pod));
        let ports = |list: &Value, field: &str| {
            let mut all =
                Vec::from_iter(list.as_array().unwrap().iter().map(|it| it[field].as_u64()));
            all.sort();
            all
        };
        assert_eq!(
            ports(&policy["ingress"][0]["ports"], "port"),
            ports(&pod["spec"]["containers"][0]["ports"], "containerPort")
        );
    }
}

#[tokio::test]
async fn http3_opens_the_https_port_for_udp_wherever_that_port_is_open() {
    let values = "{gatewayAPI: {enabled: true}, controller: {http3: {enabled: true}, \
        networkPolicy: {enabled: true}, hostPort: {enabled: true}, containerPort: {https: 4443}, \
        service: {ports: {https: 444}, nodePorts: {https: 30443}, \
        internal: {enabled: true, type: ClusterIP, targetPorts: {https: http}}}}}";
    let chart = Rendered::in_namespace(&World::new().await, &[], values).await;
    let for_udp = |ports: &Value| {
        let all = ports.as_array().unwrap().iter();
        Value::from_iter(all.filter(|port| port["protocol"] == "UDP").cloned())
    };
    assert_eq!(chart.flag("enable-http3"), Some("true"));
    assert_eq!(
        for_udp(&chart.pod("hawser")["spec"]["containers"][0]["ports"]),
        json!([{"name": "http3", "protocol": "UDP", "containerPort": 4443, "hostPort": 443}])
    );
    assert_eq!(
        for_udp(&chart.get("Service", "hawser")["spec"]["ports"]),
        json!([{"name": "http3", "protocol": "UDP", "port": 444, "targetPort": 4443, "nodePort": 30443}])
    );
    assert_eq!(for_udp(&chart.get("Service", "hawser-internal")["spec"]["ports"]), json!([]));
    let admitted = &chart.get("NetworkPolicy", "hawser")["spec"]["ingress"];
    assert_eq!(for_udp(&admitted[0]["ports"]), json!([{"protocol": "UDP", "port": 4443}]));
    assert_eq!(
        for_udp(&admitted[1]["ports"])[1],
        json!({"protocol": "UDP", "port": 21000, "endPort": 21999})
    );
}

#[tokio::test]
async fn turning_http3_on_by_a_client_side_merge_leaves_https_on_tcp() {
    let world = World::new().await;
    let upgrade = ["upgrade", "--install", "--server-side=false", "--namespace", &world.name];
    for is_on in [false, true] {
        let values = format!(
            "{{rbac: {{create: false}}, controller: {{http3: {{enabled: {is_on}}}, \
            admissionWebhooks: {{enabled: false}}, ingressClassResource: {{enabled: false}}}}}}"
        );
        helm(&upgrade, &values).await.says(0, &[]);
    }
    for (version, kind, ports) in [
        ("v1", "Service", "/spec/ports"),
        ("apps/v1", "Deployment", "/spec/template/spec/containers/0/ports"),
    ] {
        let object = json!(world.api(version, kind).get("hawser").await.unwrap());
        let https = &object.pointer(ports).unwrap()[1];
        assert_eq!([&https["name"], &https["protocol"]], ["https", "TCP"], "{kind}");
    }
}

#[tokio::test]
async fn a_namespace_selector_comes_with_the_right_to_watch_namespaces() {
    let rule = json!({"apiGroups": [""], "resources": ["namespaces"], "verbs": ["list", "watch"]});
    for (name, selector) in [("error-pages", Some("exposure in (public,partner)")), ("keda", None)]
    {
        let chart = Rendered::new(name).await;
        assert_eq!(chart.flag("watch-namespace-selector"), selector);
        let rules = chart.get("ClusterRole", "hawser")["rules"].as_array().unwrap();
        assert_eq!(rules.contains(&rule), selector.is_some());
    }
}

#[tokio::test]
async fn topology_aware_routing_comes_with_the_rights_to_find_the_zone() {
    let world = World::new().await;
    for is_on in [true, false] {
        let values = format!(
            "controller: {{enableTopologyAwareRouting: {is_on}, extraArgs: {{update-status: false}}}}"
        );
        let chart = Rendered::in_namespace(&world, &[], &values).await;
        assert_eq!(chart.flag("enable-topology-aware-routing"), is_on.then_some("true"));
        for (role, resource) in [("ClusterRole", "nodes"), ("Role", "pods")] {
            let rule = json!({"apiGroups": [""], "resources": [resource], "verbs": ["get"]});
            let rules = chart.get(role, "hawser")["rules"].as_array();
            assert_eq!(rules.is_some_and(|rules| rules.contains(&rule)), is_on, "{resource}");
        }
    }
}

#[tokio::test]
async fn keda_alone_decides_the_number_of_replicas() {
    let chart = Rendered::new("keda").await;
    let scaled = &chart.get("ScaledObject", "hawser")["spec"];
    assert_eq!(scaled["scaleTargetRef"]["name"], "hawser");
    assert_eq!([&scaled["minReplicaCount"], &scaled["maxReplicaCount"]], [3, 20]);
    assert_eq!(scaled["triggers"][0]["metadata"]["threshold"], "500");
    assert!(chart.get("Deployment", "hawser")["spec"]["replicas"].is_null());
    assert!(chart.get("HorizontalPodAutoscaler", "hawser").is_null());
    assert!(chart.get("HorizontalPodAutoscaler", "hawser-defaultbackend").is_object());
}

#[tokio::test]
async fn quoted_booleans_and_numbers_give_the_same_objects_as_plain_ones() {
    let quoted = values_file("quoted");
    let plain = helm(&["template"], &quoted.replace('"', "")).await;
    plain.says(0, &["kind: ServiceMonitor", "replicas: 3", "runAsUser: 1000650000"]);
    assert_eq!(helm(&["template"], &quoted).await.out, plain.out);
}

#[tokio::test]
async fn values_without_effect_are_noted_and_the_rest_is_rendered() {
    assert!(Rendered::new("leftovers").await.get("DaemonSet", "hawser").is_object());
    let install = ["install", "--dry-run=client"];
    let words = [
        "controller.replicas: There is no such value",
        "controller.service.externalTraficPolicy: There is no such value",
        "controller.enableMimalloc: Only ingress-nginx",
        "controller.service.internal.enabled: It needs annotations",
    ];
    helm(&install, &values_file("leftovers")).await.says(0, &words);
    let defaults = helm(&install, include_str!("../../../../charts/hawser/values.yaml")).await;
    assert!(defaults.code == 0 && !defaults.out.contains("WARNING"), "{defaults:?}");
}

/// With `--reuse-values`, Helm gives the templates the old chart's defaults and none of today's.
#[tokio::test]
async fn an_upgrade_that_reuses_the_released_defaults_renders() {
    let folder = tempfile::tempdir().unwrap();
    let chart = folder.path().join("hawser");
    run(Command::new("cp").args(["-r", CHART]).arg(&chart), "").await.says(0, &[]);
    let released = concat!(env!("CARGO_MANIFEST_DIR"), "/frozen/0.1.0/chart/default-values.yaml");
    std::fs::copy(released, chart.join("values.yaml")).unwrap();
    for (more, words) in [
        ("controller.replicaCount=2", "kind: Deployment"),
        ("gatewayAPI.enabled=true", "--gateway-ports=20000-24999"),
    ] {
        let values = format!("--set=controller.image.repository=hawser,{more}");
        let mut helm = Command::new("helm");
        run(helm.args(["template", &values]).arg(&chart), "").await.says(0, &[words]);
    }
}
