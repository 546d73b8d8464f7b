//! `explain` on files.

use hawser_e2e::command::{MANIFESTS, hawser};
use hawser_e2e::objects::{Ingress, config_map};

#[tokio::test]
async fn it_names_the_winner_the_losers_the_policies_and_the_reason_for_an_error() {
    let explain =
        async |more: &[&str]| hawser(&[&["explain", "-f", MANIFESTS], more].concat(), "").await;
    let report = explain(&["http://shared.example.test/app", "-o", "json"]).await.json();
    assert_eq!(
        [&report["ingress"], &report["lost"][0]["ingress"]],
        ["conflict/first", "conflict-other/second"]
    );
    explain(&["http://shared.example.test/app", "--client", "192.0.2.1"])
        .await
        .says(0, &["403", "allow 10.0.0.0/8"]);
    explain(&["http://rw.example.test/API/a%2Fb?x=1"])
        .await
        .says(0, &["rewrite/api", "Path         /a/b?x=1", "x-forwarded-prefix: /api"]);
    explain(&["http://ab.example.test/", "-H", "X-Group: insider"])
        .await
        .says(0, &["goes to Service flagger-ab/app-canary:80"]);
    explain(&["https://dash.example.test/"])
        .await
        .says(0, &["external auth", "Secret oauth2-proxy/dash-tls, which is not in the input"]);
    explain(&["http://nobody.test/"]).await.says(0, &["404: no Ingress has this host"]);
    explain(&["ftp://a.test/"]).await.says(2, &["is no URL"]);
}

#[tokio::test]
async fn it_heeds_the_config_map_among_the_files_and_a_balancer_that_ends_tls() {
    let site = Ingress::new("a", "nginx").prefix("a.test/", "web").tls("a.test", "tls").0;
    for (believed, outcome) in [("true", "goes to Service"), ("false", "308")] {
        let settings =
            config_map("ingress-nginx-controller", &[("use-forwarded-headers", believed)]);
        let arguments = ["explain", "http://a.test/", "-H", "X-Forwarded-Proto: https", "-f", "-"];
        hawser(&arguments, format!("{settings}\n{site}")).await.says(0, &[outcome]);
    }
}

#[tokio::test]
async fn it_says_so_when_the_ingress_for_a_host_has_another_class() {
    let ours = Ingress::new("ours", "nginx").prefix("a.test/a", "web").0;
    let theirs =
        Ingress::new("theirs", "traefik").prefix("*.b.test/", "web").prefix("a.test/", "web").0;
    let explain = async |url| {
        hawser(&["explain", url, "-f", "-", "--ingress-class=nginx"], format!("{ours}\n{theirs}"))
            .await
    };
    for url in ["a.test/b", "www.b.test"] {
        explain(url).await.says(0, &["404", "default/theirs names this host", "class \"traefik\""]);
    }
    for url in ["a.test/a", "c.test"] {
        assert!(!explain(url).await.out.contains("theirs"), "{url}");
    }
}

#[tokio::test]
async fn it_names_the_loser_of_a_conflict_on_a_host_with_patterns() {
    for (path, url) in
        [("/api/v[0-9]+", "/api/v1"), ("/app/", "/app/x"), ("/", "/x"), ("/api(/|$)(.*)", "/API/x")]
    {
        let site = |name| {
            Ingress::new(name, "nginx")
                .specific(&format!("a.test{path}"), name)
                .annotated("use-regex", "true")
                .0
        };
        let arguments = ["explain", &format!("a.test{url}"), "-f", "-", "-o", "json"];
        let report =
            hawser(&arguments, format!("{}\n{}", site("first"), site("second"))).await.json();
        assert_eq!(
            [&report["ingress"], &report["lost"][0]["ingress"]],
            ["default/first", "default/second"],
            "{path}"
        );
    }
}

#[tokio::test]
async fn it_follows_an_error_page_and_needs_no_client_where_all_are_denied() {
    for (snippet, status) in [
        ("deny all;", 403),
        ("location /config { deny all; }", 403),
        ("deny all; error_page 403 = https://n.test/;", 302),
        ("deny all; error_page 403 =301 https://n.test/;", 301),
        ("deny all; error_page 403 = @gone; location @gone { return 410; }", 410),
        ("return 403 own; error_page 403 = https://n.test/;", 403),
        ("location /config { allow 10.0.0.0/8; deny all; }", 404),
    ] {
        let site = Ingress::new("a", "nginx")
            .prefix("a.test/", "web")
            .annotated("server-snippet", snippet);
        let arguments = ["explain", "http://a.test/config/x", "-f", "-", "-o", "json"];
        let report = hawser(&arguments, site.0.to_string()).await.json();
        assert_eq!(report["status"], status, "{snippet}");
    }
}
