//! `check --values` says what Helm does.

use std::fs;

use hawser_e2e::command::hawser;

use super::helm::{VALUES, helm};

async fn assert_both(values: &str, render: bool) {
    let rendered = helm(&["install", "--dry-run=client"], values).await;
    assert_eq!(rendered.code == 0, render, "{values}\n{}", rendered.error);
    let checked = hawser(&["check", "--values", "-"], values).await;
    assert_eq!(checked.code, i32::from(!render), "{values}\n{checked:?}");
    let (_, notes) = rendered.out.split_once("have no effect:\n").unwrap_or_default();
    for line in notes.lines().take_while(|line| !line.is_empty()) {
        let (path, _) = line.trim().split_once(':').unwrap();
        checked.says(0, &[&format!(" {path}: ")]);
    }
}

#[tokio::test]
async fn both_accept_realistic_files_and_note_the_same_keys() {
    let root = env!("CARGO_MANIFEST_DIR");
    let folders = [VALUES.to_owned(), format!("{root}/../charts/hawser/examples")];
    let files =
        folders.iter().flat_map(|it| fs::read_dir(it).unwrap()).map(|it| it.unwrap().path());
    for file in files.chain([format!("{root}/tests/cluster/ingress-nginx-values.yaml").into()]) {
        assert_both(&fs::read_to_string(file).unwrap(), true).await;
    }
}

#[tokio::test]
async fn both_accept_what_only_looks_wrong() {
    for values in [
        "{udp: {}, tcp: [], controller: {hostNetwork: null, ingressClass: null, replicaCount: 2.0}}",
        "{rbac: {scope: true}, controller: {scope: {enabled: 'true', namespaceSelector: a=b}}}",
        "controller: {scope: {namespaceSelector: {}}, priorityClassName: []}",
        "{tcp: {8443: a/b:1}, controller: {admissionWebhooks: {enabled: off}}}",
        "udp: {443: a/b:1}",
        "{udp: {53: a/b:1}, controller: {http3: {enabled: true}}}",
        "controller: {http3: null}",
        "{tcp: {80: a/b:1}, controller: {extraArgs: {http-port: 8080}}}",
        "gatewayAPI: {enabled: true, className: null, ports: null, service: null}",
        "{tcp: {20000: a/b:1}, gatewayAPI: {enabled: false}}",
        "{tcp: {20005: a/b:1}, gatewayAPI: {enabled: true, ports: 20000-20005}}",
        "{controller: {kind: DaemonSet, keda: {enabled: true}}}",
    ] {
        assert_both(values, true).await;
    }
}

#[tokio::test]
async fn both_refuse_wrong_types_and_values_that_cannot_work_together() {
    for values in [
        "controller: {metrics: {enabled: maybe}}",
        "controller: {metrics: {enabled: 1}}",
        "controller: {metrics: true}",
        "controller: {metrics: null}",
        "controller: {replicaCount: two}",
        "controller: {replicaCount: -1}",
        "controller: {kind: StatefulSet}",
        "controller: {tolerations: {key: edge}}",
        "controller: {extraArgs: [--v=2]}",
        "controller: {containerPort: {https: 8443}}",
        "controller: {service: {ports: {http: 70000}}}",
        "controller: {service: {type: ExternalName}}",
        "controller: {affinity: {a: '{{ include \"ingress-nginx.labels\" . }}'}}",
        "defaultBackend: {enabled: true, image: pages}",
        "udp: {53: kube-system/dns:53:PROXY}",
        "tcp: {443: a/b:1}",
        "{udp: {443: a/b:1}, controller: {http3: {enabled: true}}}",
        "tcp: {22: shell}",
        "tcp: {ssh: a/b:22}",
        "gatewayAPI: {enabled: true, ports: 8000-8999}",
        "gatewayAPI: {enabled: true, ports: 20000-20003}",
        "gatewayAPI: {enabled: true, ports: 65000-66000}",
        "gatewayAPI: {enabled: true, sharedClassName: hawser}",
        "gatewayAPI: {controllerName: hawser}",
        "gatewayAPI: {service: {type: ExternalName}}",
        "{tcp: {20000: a/b:1}, controller: {extraArgs: {enable-gateway-api: ''}}}",
        "rbac: {scope: 'true'}",
        "{rbac: {scope: true}, controller: {scope: {enabled: true}, service: {enabled: false}}}",
    ] {
        assert_both(values, false).await;
    }
}
