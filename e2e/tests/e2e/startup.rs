use std::fs;

use hawser_e2e::program;

use crate::forwarding::plain_site;

#[tokio::test]
async fn a_bad_start_ends_with_one_clear_line() {
    let (world, running, _) = plain_site(&[]).await;
    let file = |name: &str, content: &str| {
        let path = world.folder.path().join(name);
        program::write(&path, content);
        path.display().to_string()
    };
    let cases = [
        ("--haproxy=/no/haproxy".to_owned(), "install HAProxy 3.4.7"),
        (
            format!("--haproxy={}", file("old", "#!/bin/sh\necho HAProxy version 2.6.12\n")),
            "is HAProxy 2.6.12, and before 3.4.5",
        ),
        (
            format!("--haproxy={}", file("holes", "#!/bin/sh\necho HAProxy version 3.4.4-1\n")),
            "is HAProxy 3.4.4, and before 3.4.5",
        ),
        (format!("--http-port={}", running.http_port), "--http-port"),
        (format!("--https-port={}", running.https_port), "--https-port"),
        (format!("--healthz-port={}", running.healthz_port), "--healthz-port"),
        (format!("--state-dir={}", running.state_dir().display()), "another Hawser"),
        ("--http-port=http".to_owned(), "from 1 to 65535"),
        ("--update-status=maybe".to_owned(), "--update-status"),
        ("--ingres-class=x".to_owned(), "--ingress-class"),
        ("--default-ssl-certificate=tls".to_owned(), "namespace/name"),
        ("--kubeconfig=/no/config".to_owned(), "--kubeconfig /no/config"),
        (
            format!("--kubeconfig={}", file("config", "users: [{token: hunter2\n")),
            "cannot use --kubeconfig",
        ),
        (format!("--template={}", file("syntax", "{% if %}")), "cannot use --template"),
        (format!("--template={}", file("variable", "{{ no_such }}")), "no_such"),
        (format!("--template={}", file("refused", "global\n  no-such-keyword")), "no-such-keyword"),
    ];
    for (flag, words) in cases {
        let mut hawser = world.launch(&["--log-level=warn", &flag]).spawn();
        let status = hawser.exit().await;
        let log = hawser.log();
        assert!(matches!(status.code(), Some(1 | 2)), "{flag}: {status}");
        assert!(
            log.lines().count() == 1 && log.contains(words) && !log.contains("hunter2"),
            "{flag}: {log}"
        );
    }
}

#[tokio::test]
async fn flags_are_environment_variables_too() {
    let (world, _, _) = plain_site(&[]).await;
    let launch =
        hawser_e2e::hawser::Launch::new(&world.kubeconfig).env("HAWSER_UPDATE_STATUS", "false");
    let hawser = launch
        .env("HAWSER_INGRESS_CLASS", &format!("other,{}", world.name))
        .env("HAWSER_LOG_FORMAT", "json")
        .ready()
        .await;
    assert_eq!(hawser.get("http://a.test/").outcome().await, "web");
    let line: serde_json::Value =
        serde_json::from_str(&hawser.logs(&["loaded HAProxy"]).await).unwrap();
    assert_eq!((&line["level"], &line["reason"]), (&"INFO".into(), &"start".into()));
}

#[tokio::test]
async fn an_operators_template_may_build_on_the_built_in_one() {
    let (world, _, _) = plain_site(&[]).await;
    let path = world.folder.path().join("own.tera");
    let built_in = include_str!("../../../templates/haproxy.cfg.tera");
    let line = "frontend ingress from base\n";
    fs::write(
        &path,
        built_in.replace(
            line,
            &format!("{line}    http-after-response set-header x-own {{{{ threads }}}}\n"),
        ),
    )
    .unwrap();
    let hawser = world.hawser(&[&format!("--template={}", path.display())]).await;
    world.apply(world.ingress("b").prefix("b.test/", "web")).await;
    let threads = hawser.runtime().info("Nbthread").await.to_string();
    assert_eq!(
        hawser.get("http://b.test/").until("web").await.header("x-own"),
        Some(threads.as_str())
    );
}

#[tokio::test]
async fn it_serves_on_a_kernel_without_ipv6() {
    let (world, _, _) = plain_site(&[]).await;
    let hawser = world
        .launch(&[])
        .under(&[hawser_e2e::built("without-ipv6").to_str().unwrap()])
        .ready()
        .await;
    hawser.serves(&[("http://a.test/", "web"), ("https://a.test/", "web")]).await;
    assert!(hawser.get("http://a.test/").from("::1").try_send().await.is_err());
}

#[tokio::test]
async fn an_haproxy_before_3_4_7_serves_with_a_warning() {
    let (world, current, _) = plain_site(&[]).await;
    assert!(!current.log().contains("known bugs"));
    let path = world.folder.path().join("haproxy");
    let script = "#!/bin/sh\n[ \"$1\" = -vv ] || exec \"$(command -v haproxy)\" \"$@\"\necho HAProxy version 3.4.5\n";
    program::write(&path, script);
    let hawser = world.hawser(&[&format!("--haproxy={}", path.display())]).await;
    hawser.logs(&["WARN", "is HAProxy 3.4.5", "known bugs", "install 3.4.7"]).await;
    assert_eq!(hawser.get("http://a.test/").outcome().await, "web");
}
