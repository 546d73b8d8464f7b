//! Manifests as people have them.

use hawser_e2e::command::{Ran, hawser};
use serde_json::{Value, json};

const CLEAN: &str = r#"apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop
  annotations:
    nginx.ingress.kubernetes.io/force-ssl-redirect: "on"
    nginx.ingress.kubernetes.io/use-regex: "true"
    nginx.ingress.kubernetes.io/proxy-read-timeout: "90"
spec:
  rules:
  - host: a.test
    http:
      paths:
      - {path: /é, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
      - {path: /b, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
"#;

async fn explained(input: impl AsRef<[u8]>) -> Ran {
    hawser(&["explain", "https://a.test/%C3%A9", "-f", "-"], input).await
}

#[tokio::test]
async fn every_form_gives_the_same_result_as_the_clean_file() {
    let wanted = explained(CLEAN).await;
    wanted.says(0, &["default/shop", "90s of silence"]);
    let object: Value = serde_saphyr::from_str(CLEAN).unwrap();
    let mut item = object.clone();
    item.as_object_mut().unwrap().retain(|key, _| key != "kind" && key != "apiVersion");
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| {
        Vec::from_iter(
            format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")).encode_utf16().flat_map(to_bytes),
        )
    };
    let backend = "{service: {name: web, port: {number: 80}}}";
    let others = "apiVersion: serving.knative.dev/v1\nkind: Service\nspec: {ports: 1}\n---\nkind: Deployment\n---\nplain text\n";
    let forms: [(&str, Vec<u8>); 10] = [
        ("CRLF and a byte-order mark", format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")).into()),
        ("UTF-16LE", utf16(u16::to_le_bytes)),
        ("UTF-16BE", utf16(u16::to_be_bytes)),
        ("unquoted", CLEAN.replace('"', "").into()),
        (
            "anchors",
            CLEAN
                .replacen(backend, "&web BACKEND", 1)
                .replace(backend, "{<<: *web}")
                .replace("BACKEND", backend)
                .into(),
        ),
        (
            "helm template",
            format!("---\n# Source: a.yaml\n\n---\n{others}---\n{CLEAN}---\n").into(),
        ),
        ("JSON", serde_json::to_string_pretty(&object).unwrap().replace("  ", "\t").into()),
        ("JSON from jq", format!("{{\"kind\": \"Pod\"}}\n{object}\n").into()),
        (
            "kubectl's list",
            serde_saphyr::to_string(
                &json!({"apiVersion": "v1", "kind": "List", "items": [object]}),
            )
            .unwrap()
            .into(),
        ),
        (
            "the API's list",
            json!({"apiVersion": "networking.k8s.io/v1", "kind": "IngressList", "items": [item]})
                .to_string()
                .into(),
        ),
    ];
    for (form, input) in forms {
        let ran = explained(input).await;
        assert_eq!((ran.out, ran.error), (wanted.out.clone(), String::new()), "{form}");
    }
}

#[tokio::test]
async fn what_cannot_be_read_is_named_with_its_file_line_and_cause() {
    let laughs =
        String::from_iter((1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)));
    let cases: [(String, &[&str]); 12] = [
        (CLEAN.repeat(2), &["standard input:17", "`---`"]),
        (CLEAN.replace("kind: Ingress", "kind: ingress"), &["standard input:1", "kind: Ingress"]),
        (CLEAN.replace("\"90\"", "1.10"), &["proxy-read-timeout", "in quotes"]),
        (CLEAN.replace("service:", "serviceName:"), &["write service.name"]),
        ("NAME CLASS HOSTS\nshop nginx a.test\n".to_owned(), &["no Kubernetes object"]),
        (
            format!(
                "kind: Pod\n---\n{}",
                CLEAN.replace("networking.k8s.io/v1", "extensions/v1beta1")
            ),
            &["standard input:3", "\"shop\"", "removed in 1.22"],
        ),
        (
            CLEAN.replace("number: 80", "number: http"),
            &["standard input:1", "spec.rules[0].http.paths[0].backend.service.port.number"],
        ),
        (CLEAN.replace("  name: shop", "  name: shop\n\tlabels: {}"), &["standard input:4", "tab"]),
        (
            CLEAN.replace("spec:", "{{- if .Values.on }}\nspec:"),
            &["standard input:9", "helm template"],
        ),
        ("[".repeat(1_000_000), &["standard input:1"]),
        (format!("a0: &a0 [x]\n{laughs}"), &["standard input:", "its aliases stand for more"]),
        ("#".repeat(65 << 20), &["over the limit of 64 MiB"]),
    ];
    for (input, words) in cases {
        hawser(&["check", "-f", "-"], input).await.says(2, words);
    }
    hawser(&["check", "-f", "/no/such.yaml"], "").await.says(2, &["cannot read /no/such.yaml"]);
}

#[tokio::test]
async fn an_ingress_that_a_later_one_replaces_is_named() {
    let twice = [CLEAN; 2].join("---\n");
    let note = "default/shop at standard input:17 replaces the one at standard input:1";
    hawser(&["check", "-f", "-"], twice).await.says(0, &[note]);
}

#[tokio::test]
async fn files_of_a_folder_that_cannot_be_read_are_named_and_the_others_are_checked() {
    let folder = tempfile::tempdir().unwrap();
    let template = CLEAN.replace("spec:", "{{- if .Values.on }}\nspec:");
    let latin1 = Vec::from_iter(CLEAN.replace("shop", "cafe").chars().map(|it| it as u8));
    for (name, bytes) in
        [("a.yaml", template.as_bytes()), ("b.yaml", &latin1), ("c.yaml", CLEAN.as_bytes())]
    {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    let path = folder.path().to_str().unwrap();
    let causes = ["a.yaml:9", "helm template", "b.yaml:14", "Latin-1"];
    let checked = hawser(&["check", "-f", path], "").await;
    checked.says(2, &causes);
    checked.says(2, &["Ingress default/shop"]);
    assert!(!checked.out.contains("default/cafe"));
    let explained = hawser(&["explain", "https://a.test/b", "-f", path], "").await;
    explained.says(0, &causes);
    explained.says(0, &["default/shop"]);
}
