//! What the chart renders, under Helm 3 and 4 alike.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tokio::sync::Semaphore;

use crate::harness::release::CHART;
use crate::harness::{ROOT, try_run};

struct Rendered(Vec<Value>);

fn file(text: &str) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    file
}

async fn helm(command: &str, values: &str) -> Result<String, String> {
    let values = file(values);
    let line = format!("{command} {CHART} -n default --set controller.image.repository=example -f");
    try_run(&line, &[values.path().to_str().unwrap()]).await
}

async fn render_as(release: &str, values: &str) -> Rendered {
    let mut both = Vec::new();
    for program in ["helm", "helm3"] {
        let text = helm(&format!("{program} template {release}"), values).await.unwrap();
        let mut objects = serde_saphyr::from_multiple::<Value>(&text).unwrap();
        // The two put some kinds in different places.
        objects.sort_by_key(|object| object["kind"].to_string());
        both.push(objects);
    }
    assert_eq!(both[0], both[1]);
    Rendered(both.remove(0))
}

/// Also has the API server validate it. That server knows no custom resource.
async fn render(values: &str) -> Rendered {
    // These tests only compute, so all at once they would starve the other scenarios' API server.
    static TURNS: Semaphore = Semaphore::const_new(2);
    let _turn = TURNS.acquire().await.unwrap();
    let rendered = render_as("rendered-hawser", values).await;
    let mut items = rendered.0.clone();
    let custom = ["ServiceMonitor", "PrometheusRule", "Certificate", "Issuer"];
    items.retain(|object| custom.iter().all(|kind| object["kind"] != *kind));
    for object in &mut items {
        object["metadata"]["namespace"] = json!("default");
        if object["kind"] == "IngressClass" {
            object["metadata"]["name"] = json!("rendered");
        }
    }
    // For a List, kubectl would download the whole OpenAPI schema, which takes a busy server long.
    let documents = file(&Vec::from_iter(items.iter().map(|it| format!("---\n{it}\n"))).concat());
    let create = "kubectl create --dry-run=server --validate=strict --request-timeout=4m -f";
    try_run(create, &[documents.path().to_str().unwrap()]).await.unwrap();
    rendered
}

impl Rendered {
    fn all(&self, kind: &str) -> Vec<&Value> {
        self.0.iter().filter(|object| object["kind"] == kind).collect()
    }

    fn one(&self, kind: &str, suffix: &str) -> &Value {
        let name = format!("rendered-hawser{suffix}");
        let found = self.all(kind).into_iter().find(|object| object["metadata"]["name"] == name);
        found.unwrap_or_else(|| panic!("no {kind} {name}"))
    }

    fn pod(&self) -> &Value {
        &self.one("Deployment", "")["spec"]["template"]["spec"]
    }

    fn has_flag(&self, flag: &str) -> bool {
        self.pod()["containers"][0]["args"].as_array().unwrap().contains(&json!(flag))
    }

    /// Each as `NAMESPACE VERB RESOURCE[/NAME]`, with `*` for the cluster.
    fn rights(&self) -> BTreeSet<String> {
        let words = |list: &Value| serde_json::from_value::<Vec<String>>(list.clone()).unwrap();
        let mut rights = BTreeSet::new();
        for role in [self.all("Role"), self.all("ClusterRole")].concat() {
            let place = role["metadata"]["namespace"].as_str().unwrap_or("*");
            for rule in role["rules"].as_array().unwrap() {
                let name =
                    rule["resourceNames"][0].as_str().map_or(String::new(), |n| format!("/{n}"));
                for resource in words(&rule["resources"]) {
                    let verbs = words(&rule["verbs"]).into_iter();
                    rights.extend(verbs.map(|verb| format!("{place} {verb} {resource}{name}")));
                }
            }
        }
        rights
    }
}

#[tokio::test]
async fn the_defaults_and_every_example_are_valid() {
    let defaults = render("{}").await;
    assert_eq!(defaults.one("Deployment", "")["spec"]["replicas"], 2);
    assert_eq!(defaults.one("PodDisruptionBudget", "")["spec"]["maxUnavailable"], 1);
    let rights = defaults.rights().into_iter();
    let writes = rights
        .filter(|right| ![" get ", " list ", " watch "].iter().any(|verb| right.contains(verb)));
    assert_eq!(
        Vec::from_iter(writes),
        [
            "* create events",
            "* patch ingresses/status",
            "* update validatingwebhookconfigurations/rendered-hawser-admission.default",
            "default create leases",
            "default update leases/hawser-hawser-leader",
            "default update secrets/rendered-hawser-admission.default",
        ]
    );
    let reads = defaults.rights().into_iter().filter(|right| right.contains(" get secrets"));
    assert_eq!(Vec::from_iter(reads), ["default get secrets/rendered-hawser-admission.default"]);
    for example in fs::read_dir(format!("{ROOT}/{CHART}/examples")).unwrap() {
        render(&fs::read_to_string(example.unwrap().path()).unwrap()).await;
    }
}

#[tokio::test]
async fn udp_ports_reach_the_flag_the_pod_the_service_and_the_network_policy() {
    let chart = render(
        "{udp: {53: kube-system/dns:53}, controller: {networkPolicy: {enabled: true}, service: {nodePorts: {udp: {53: 30053}}}}}",
    )
    .await;
    assert!(chart.has_flag("--udp-services-configmap=default/rendered-hawser-udp"));
    assert_eq!(chart.one("ConfigMap", "-udp")["data"], json!({"53": "kube-system/dns:53"}));
    let last = |ports: &Value| ports.as_array().unwrap().last().unwrap().clone();
    assert_eq!(
        last(&chart.pod()["containers"][0]["ports"]),
        json!({"name": "53-udp", "containerPort": 53, "protocol": "UDP"})
    );
    assert_eq!(
        last(&chart.one("Service", "")["spec"]["ports"]),
        json!({"name": "53-udp", "port": 53, "protocol": "UDP", "targetPort": "53-udp", "nodePort": 30053})
    );
    assert_eq!(
        last(&chart.one("NetworkPolicy", "")["spec"]["ingress"][0]["ports"]),
        json!({"protocol": "UDP", "port": 53})
    );
}

#[tokio::test]
async fn a_values_file_from_ingress_nginx_carries_over() {
    let values = include_str!("ingress-nginx-values.yaml");
    let chart = render(values).await;
    for flag in [
        "--ingress-class=nginx",
        "--controller-class=k8s.io/ingress-nginx",
        "--default-ssl-certificate=default/wildcard",
        "--enable-ssl-passthrough",
        "--tcp-services-configmap=default/rendered-hawser-tcp",
        "--drain-timeout=45",
    ] {
        assert!(chart.has_flag(flag), "{flag} is not in {:#}", chart.pod());
    }
    assert_eq!(
        chart.one("ConfigMap", "")["data"],
        json!({"allow-snippet-annotations": "false", "proxy-body-size": "10485760", "use-forwarded-headers": "true"})
    );
    assert_eq!(chart.one("ConfigMap", "-tcp")["data"], json!({"22": "git/shell:22"}));
    let (public, internal) = (chart.one("Service", ""), chart.one("Service", "-internal"));
    assert_eq!(
        public["spec"]["ports"][2],
        json!({"name": "22-tcp", "port": 22, "targetPort": "22-tcp", "nodePort": 30022})
    );
    assert_eq!(public["spec"]["loadBalancerIP"], "192.0.2.1");
    assert_eq!(internal["spec"].get("loadBalancerIP"), None);
    assert_eq!(internal["spec"]["ports"][0]["name"], "https");
    assert_eq!(
        chart.pod()["topologySpreadConstraints"][0]["labelSelector"],
        json!({"matchLabels": {"app.kubernetes.io/name": "hawser"}})
    );
    assert_eq!(chart.one("Deployment", "")["spec"].get("replicas"), None);
    assert_eq!(chart.one("HorizontalPodAutoscaler", "")["spec"]["minReplicas"], 3);
    assert_eq!(chart.one("PodDisruptionBudget", "")["spec"]["minAvailable"], 2);

    let monitor = &chart.one("ServiceMonitor", "")["spec"];
    assert_eq!(
        monitor["endpoints"],
        json!([{"port": "metrics", "interval": "30s", "honorLabels": true, "relabelings": [{"action": "labeldrop", "regex": "pod"}]}])
    );
    let selector = monitor["selector"]["matchLabels"].as_object().unwrap();
    let mut scraped = chart.all("Service");
    scraped.retain(|service| {
        selector.iter().all(|(key, value)| service["metadata"]["labels"][key] == *value)
    });
    assert_eq!(scraped, [chart.one("Service", "-metrics")]);

    let rules = chart.one("PrometheusRule", "")["spec"]["groups"][0]["rules"].as_array().unwrap();
    assert_eq!(rules.last().unwrap()["alert"], "Mine");

    let said = helm("helm install notes --dry-run=client", values).await.unwrap();
    let (_, warnings) = said.split_once("WARNING").unwrap();
    for word in ["controller.admissionWebhooks.patch", "/wait-shutdown"] {
        assert!(warnings.contains(word), "{warnings}");
    }
}

#[tokio::test]
async fn the_lease_holds_the_class_however_that_is_set() {
    for (values, lease) in [
        ("ingressClassResource: {name: shop}, ingressClass: shop", "shop"),
        ("ingressClass: shop", "hawser-shop"),
        ("extraArgs: {ingress-class: 'shop,blog'}", "shop"),
    ] {
        let chart = render_as("rendered-hawser", &format!("controller: {{{values}}}")).await;
        assert!(chart.has_flag(&format!("--election-id=hawser-{lease}-leader")), "{values}");
    }
}

#[tokio::test]
async fn ingress_nginxs_readiness_probe_waits_for_the_routes() {
    let values = "controller: {readinessProbe: {httpGet: {path: /healthz, port: 10254}}}";
    let chart = render_as("rendered-hawser", values).await;
    assert_eq!(chart.pod()["containers"][0]["readinessProbe"]["httpGet"]["path"], "/readyz");
}

#[tokio::test]
async fn every_type_of_service_is_valid() {
    for kind in ["ClusterIP", "NodePort", "LoadBalancer", "ExternalName"] {
        let fields = "externalName: edge.test, externalTrafficPolicy: Local, loadBalancerSourceRanges: [192.0.2.0/24]";
        let chart = render(&format!("controller: {{service: {{type: {kind}, {fields}}}}}")).await;
        assert_eq!(chart.one("Service", "")["spec"]["type"], kind);
    }
}

#[tokio::test]
async fn the_webhook_fails_open_and_leaves_its_certificate_to_hawser() {
    let values = "controller: {scope: {enabled: true, namespace: 'a,b'}, \
        admissionWebhooks: {namespaceSelector: {matchLabels: {team: shop}}}}";
    let chart = render_as("rendered-hawser", values).await;
    let webhook = &chart.one("ValidatingWebhookConfiguration", "-admission.default")["webhooks"][0];
    assert_eq!(webhook["failurePolicy"], "Ignore");
    assert_eq!(webhook["clientConfig"].get("caBundle"), None);
    assert_eq!(chart.one("Secret", "-admission.default").get("data"), None);
    let watched =
        json!({"key": "kubernetes.io/metadata.name", "operator": "In", "values": ["a", "b"]});
    assert_eq!(
        webhook["namespaceSelector"],
        json!({"matchLabels": {"team": "shop"}, "matchExpressions": [watched]})
    );
}

#[tokio::test]
async fn cert_manager_can_supply_the_webhooks_certificate() {
    let chart = render("controller: {admissionWebhooks: {certManager: {enabled: true}}}").await;
    let configuration = chart.one("ValidatingWebhookConfiguration", "-admission.default");
    assert_eq!(
        configuration["metadata"]["annotations"]["cert-manager.io/inject-ca-from"],
        "default/rendered-hawser-webhook"
    );
    let certificate = &chart.one("Certificate", "-webhook")["spec"];
    assert_eq!(certificate["dnsNames"], json!(["rendered-hawser-webhook.default.svc"]));
    let issuer = chart.one("Issuer", "-webhook-root");
    assert_eq!(certificate["issuerRef"]["name"], issuer["metadata"]["name"]);
    let root = &chart.one("Certificate", "-webhook-root")["spec"];
    assert_eq!(issuer["spec"]["ca"]["secretName"], root["secretName"]);

    assert_eq!(chart.pod()["volumes"][1]["secret"]["secretName"], certificate["secretName"]);
    let folder = chart.pod()["containers"][0]["volumeMounts"][1]["mountPath"].as_str().unwrap();
    assert!(chart.has_flag(&format!("--validating-webhook-certificate={folder}/tls.crt")));
    assert!(chart.has_flag(&format!("--validating-webhook-key={folder}/tls.key")));
    assert!(chart.all("Secret").is_empty());
    assert!(!chart.rights().iter().any(|right| right.contains("admission")));
}

#[tokio::test]
async fn rights_follow_the_flags() {
    let scoped = "rbac: {scope: true}\ncontroller: {scope: {enabled: true, namespace: 'a,b'}, \
        publishService: {pathOverride: c/edge}, extraArgs: {default-ssl-certificate: d/wild, election-id: mine}}";
    let chart = render_as("rendered-hawser", scoped).await;
    let rights = chart.rights();
    assert!(chart.has_flag("--election-id=mine"));
    assert!(!chart.has_flag("--validating-webhook=:8443"));
    for right in [
        "default update leases/mine",
        "default watch configmaps",
        "a patch ingresses/status",
        "b list secrets",
        "c watch endpointslices",
        "d list secrets/wild",
    ] {
        assert!(rights.contains(right), "{right} is not in {rights:#?}");
    }
    assert!(!rights.contains("c list secrets") && !rights.contains("d list secrets"));
    assert!(chart.0.iter().all(|object| object["metadata"]["namespace"].is_string()));

    let passive = render("controller: {extraArgs: {update-status: false}}").await.rights();
    assert!(!passive.iter().any(|right| right.contains("leases") || right.contains("status")));
}

#[tokio::test]
async fn releases_with_long_and_like_names_share_no_object() {
    let mut names = Vec::new();
    for class in ["a", "b"] {
        let values = format!(
            "controller: {{ingressClassResource: {{name: {class}}}, metrics: {{enabled: true}}}}"
        );
        let chart = render_as(&format!("{}-{class}", "x".repeat(51)), &values).await;
        let objects = chart.0.iter();
        names.extend(
            objects.map(|object| format!("{} {}", object["kind"], object["metadata"]["name"])),
        );
        names.push(chart.all("Deployment")[0]["spec"]["selector"].to_string());
        let is_short = |service: &&Value| service["metadata"]["name"].as_str().unwrap().len() <= 63;
        assert!(chart.all("Service").iter().all(is_short));
    }
    assert_eq!(BTreeSet::from_iter(&names).len(), names.len(), "{names:#?}");
}

#[tokio::test]
async fn values_that_cannot_work_are_refused_with_the_reason() {
    for program in ["helm", "helm3"] {
        let said = try_run(&format!("{program} template {CHART}"), &[]).await.unwrap_err();
        assert!(said.contains("--set controller.image.repository="), "{said}");
        for (values, reason) in [
            ("udp: {53: dns}", "53"),
            ("tcp: {443: a/b:1}", "listens on port 443"),
            ("tcp: {22: shell}", "22"),
            ("controller: {containerPort: {https: 8443}}", "admissionWebhooks.port"),
            ("rbac: {scope: true}", "needs controller.scope.enabled"),
            ("controller: {kind: StatefulSet}", "DaemonSet"),
        ] {
            let said = helm(&format!("{program} template"), values).await.expect_err(values);
            assert!(said.contains(reason), "{values}: {said}");
        }
    }
}
