//! `convert` on files. What it prints is judged by `check` and `explain`.

use hawser_e2e::certificates::Pair;
use hawser_e2e::command::{MANIFESTS, Ran, hawser};
use hawser_e2e::objects::{Ingress, config_map, secret, service_with};
use serde_json::{Value, json};

fn ingress(name: &str) -> Ingress {
    Ingress::new(name, "nginx")
}

fn text(objects: &[Value]) -> String {
    objects.iter().map(|object| format!("---\n{object}\n")).collect()
}

async fn convert(objects: &[Value]) -> Ran {
    hawser(&["convert", "-f", "-"], text(objects)).await
}

/// Explains a request from outside to the converted objects, with those `beside` them.
async fn explain(converted: &Ran, beside: &[Value], url: &str) -> Ran {
    hawser(
        &["explain", url, "--client=192.0.2.1", "-f", "-"],
        converted.out.clone() + &text(beside),
    )
    .await
}

#[tokio::test]
async fn all_applications_together_give_objects_of_which_none_is_refused() {
    let converted = hawser(&["convert", "-f", MANIFESTS], "").await;
    converted
        .says(1, &["left out Ingress client-certs/", "kind: ReferenceGrant", "kind: GRPCRoute"]);
    hawser(&["check", "-f", "-"], converted.out).await.says(0, &["0 differ, 0 refused"]);
}

#[tokio::test]
async fn a_path_that_is_left_out_never_falls_to_the_root() {
    let root = ingress("site").prefix("a.test/", "web").0;
    for (name, value) in [
        ("configuration-snippet", "if ($http_x_key != 'k') { return 403; }"),
        ("configuration-snippet", "proxy_set_header X-User $remote_addr;"),
        ("whitelist-source-range", "the office"),
        ("backend-protocol", "HTTPS"),
        ("force-ssl-redirect", "true"),
    ] {
        let admin = ingress("admin").prefix("a.test/admin", "web").annotated(name, value).0;
        let converted = convert(&[root.clone(), admin]).await;
        converted.says(1, &["left out Ingress default/admin, path \"/admin\" of host a.test"]);
        explain(&converted, &[], "http://a.test/admin/users").await.says(0, &["500: "]);
        explain(&converted, &[], "http://a.test/shop")
            .await
            .says(0, &["goes to Service default/web"]);
    }
}

#[tokio::test]
async fn protection_from_the_settings_or_the_host_reaches_every_rule() {
    let site = ingress("site").prefix("a.test/", "web").0;
    let guard = ingress("guard")
        .prefix("a.test/x", "web")
        .annotated("server-snippet", "allow 10.0.0.0/8; deny all;");
    let settings = |key, value| config_map("ingress-nginx-controller", &[(key, value)]);
    for (other, words) in [
        (guard.0, "403: "),
        (settings("whitelist-source-range", "10.0.0.0/8"), "403: "),
        (settings("proxy-body-size", "3k"), "at most 3072 bytes"),
    ] {
        let converted = convert(&[site.clone(), other]).await;
        converted.says(0, &[]);
        explain(&converted, &[], "http://a.test/").await.says(0, &[words]);
    }

    let auth = [settings("global-auth-url", "http://sso.test/check")];
    let open =
        ingress("open").prefix("a.test/open", "web").annotated("enable-global-auth", "false");
    let converted = convert(&[site, open.0, auth[0].clone()]).await;
    explain(&converted, &auth, "http://a.test/").await.says(0, &["http://sso.test/check"]);
    assert!(!explain(&converted, &auth, "http://a.test/open").await.out.contains("auth"));
}

#[tokio::test]
async fn each_request_keeps_the_pattern_that_won_it() {
    let with_patterns =
        |name, path, service| ingress(name).specific(path, service).annotated("use-regex", "true");
    let converted = convert(&[
        with_patterns("site", "a.test/", "web").0,
        with_patterns("short", "a.test/ad", "ads").0,
        with_patterns("admin", "a.test/admin(/|$)(.*)", "web")
            .annotated("rewrite-target", "/inner/$2")
            .annotated("whitelist-source-range", "192.0.2.0/24")
            .0,
    ])
    .await;
    converted.says(0, &[]);
    for (path, words) in [
        ("/admin/x", "Path         /inner/x"),
        ("/ADMIN/x", "500: "),
        ("/adminx", "Service default/ads"),
        ("/other", "Service default/web"),
    ] {
        explain(&converted, &[], &format!("http://a.test{path}")).await.says(0, &[words]);
    }
}

#[tokio::test]
async fn a_named_port_needs_its_service_and_verified_tls_gets_a_policy() {
    let backend = json!({"service": {"name": "web", "port": {"name": "secure"}}});
    let site = ingress("site").rule("a.test/", "Prefix", backend).annotated_with(&[
        ("backend-protocol", "HTTPS"),
        ("proxy-ssl-secret", "default/ca"),
        ("proxy-ssl-verify", "on"),
    ]);
    let ca = secret("ca", &[("ca.crt", Pair::new("ca", &["ca.test"]).chain.as_bytes())]);
    convert(&[site.0.clone(), ca.clone()])
        .await
        .says(1, &["port \"secure\"", "add that Service to the input"]);
    let service = service_with("web", json!({"ports": [{"name": "secure", "port": 8443}]}));
    let converted = convert(&[site.0, ca, service]).await;
    converted.says(
        0,
        &["kind: BackendTLSPolicy", "web.default.svc", "port: 8443", "sectionName: secure"],
    );
}

#[tokio::test]
async fn cors_for_any_origin_does_not_gain_credentials() {
    let converted =
        convert(&[ingress("site").prefix("a.test/", "web").annotated("enable-cors", "true").0])
            .await;
    converted.says(0, &["type: CORS"]);
    assert!(!converted.out.contains("allowCredentials"), "{}", converted.out);
}

#[tokio::test]
async fn many_hosts_and_paths_are_spread_within_the_limits_of_the_crds() {
    let site = (0..70).fold(ingress("site"), |site, at| {
        site.prefix(&format!("h{at}.test/"), "web").prefix(&format!("a.test/p{at}"), "web")
    });
    let converted = convert(&[site.0]).await;
    converted.says(0, &["kind: ListenerSet"]);
    for object in serde_saphyr::from_multiple::<Value>(&converted.out).unwrap() {
        let count = |field: &str| object["spec"][field].as_array().map_or(0, Vec::len);
        assert!(count("rules") <= 16 && count("listeners") <= 64, "{object}");
    }
    for url in ["http://h9.test/", "http://a.test/p69"] {
        explain(&converted, &[], url).await.says(0, &["goes to Service"]);
    }
}

#[tokio::test]
async fn https_for_a_host_never_falls_to_the_wildcard_above_it() {
    let wildcard = ingress("all").prefix("*.a.test/", "web").tls("*.a.test", "tls");
    let own =
        ingress("own").prefix("x.a.test/", "web").annotated("denylist-source-range", "192.0.2.1");
    let converted = convert(&[wildcard.0, own.0]).await;
    for (host, words) in [("x.a.test", "403: "), ("y.a.test", "goes to"), ("z.y.a.test", "404: ")] {
        explain(&converted, &[], &format!("https://{host}/")).await.says(0, &[words]);
    }
}
