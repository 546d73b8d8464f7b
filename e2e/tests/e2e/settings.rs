//! The operator's ConfigMap.

use hawser_e2e::api_proxy::{ApiProxy, Fault};
use hawser_e2e::expectation::expect_all;
use hawser_e2e::load::Load;
use hawser_e2e::objects::config_map;
use hawser_e2e::{Pod, World, dns};

type Row<'a> = (&'a [(&'a str, &'a str)], &'a [&'a str]);

const ROWS: &[Row] = &[
    (
        &[
            ("use-forwarded-headers", "true"),
            ("proxy-real-ip-cidr", "10.0.0.0/8"),
            ("compute-full-forwarded-for", "true"),
            ("force-ssl-redirect", "true"),
        ],
        &[
            "GET http://a.test/ | from 10.0.0.9 | X-Forwarded-For: 203.0.113.1, 192.0.2.7, 10.5.5.5 | X-Forwarded-Proto: https | X-Forwarded-Port: 8443 | X-Forwarded-Host: public.test -> web | > X-Real-IP: 192.0.2.7 | > X-Forwarded-For: 203.0.113.1, 192.0.2.7, 10.5.5.5, 10.0.0.9 | > X-Forwarded-Proto: https | > X-Forwarded-Port: 8443 | > Host: public.test",
            "GET http://a.test/ | X-Forwarded-Proto: https -> 308",
            "GET https://named.test/ | from 10.0.0.9 | X-Forwarded-Host: other.test -> 403",
            "GET https://office.test/ | from 10.0.0.9 | X-Forwarded-For: ::ffff:192.0.2.77 -> web",
            "GET https://office.test/ | X-Forwarded-For: 192.0.2.77 -> 403",
        ],
    ),
    (
        &[("enable-real-ip", "on"), ("forwarded-for-header", "CF-Connecting-IP")],
        &[
            "GET http://a.test/ | CF-Connecting-IP: 2001:db8::7 | X-Forwarded-Proto: https -> web | > X-Real-IP: 2001:db8::7 | > X-Forwarded-Proto: http",
        ],
    ),
    (
        &[
            ("hsts-max-age", "60"),
            ("hsts-include-subdomains", "false"),
            ("hsts-preload", "true"),
            ("ssl-protocols", "TLSv1.3"),
            ("ssl-reject-handshake", "true"),
        ],
        &[
            "GET https://a.test/ -> web | < Strict-Transport-Security: max-age=60; preload",
            "GET https://a.test/ | tls12 -> error",
            "GET https://unknown.test/ -> error",
        ],
    ),
    (
        &[
            ("hsts", "false"),
            ("ssl-ciphers", "ECDHE-ECDSA-AES128-GCM-SHA256"),
            ("use-http2", "false"),
            ("force-ssl-redirect", "true"),
            ("http-redirect-code", "301"),
        ],
        &[
            "GET http://a.test/ -> 301",
            "GET https://a.test/ -> web | < Strict-Transport-Security:",
            "GET https://a.test/ | tls12 -> error",
            "GET https://a.test/ | http2 -> error",
        ],
    ),
    (
        &[("use-gzip", "true"), ("gzip-min-length", "2k")],
        &[
            "GET http://a.test/ | Accept-Encoding: gzip | x-reply: Content-Type: application/json | x-pad: 5000 -> 200 | < Content-Encoding: gzip",
            "GET http://a.test/ | Accept-Encoding: gzip | x-reply: Content-Type: application/json -> web | < Content-Encoding:",
            "GET http://a.test/ | Accept-Encoding: gzip | x-reply: Content-Type: image/png | x-pad: 5000 -> web | < Content-Encoding:",
        ],
    ),
    (
        &[
            ("proxy-body-size", "1k"),
            ("proxy-read-timeout", "2"),
            ("large-client-header-buffers", "4 16k"),
            ("limit-req-status-code", "429"),
        ],
        &[
            "POST http://a.test/ | body 1025 -> 413",
            "GET http://a.test/ | x-delay: 6000 -> 504",
            "GET http://a.test/ | pad Cookie 12000 -> web",
            "GET http://limited.test/ | times 7 -> 6 web + 1 429",
        ],
    ),
    (
        &[("whitelist-source-range", "10.0.0.0/8"), ("denylist-source-range", "10.9.0.0/16")],
        &[
            "GET http://a.test/ -> 403",
            "GET http://a.test/ | from 10.1.0.1 -> web",
            "GET http://a.test/ | from 10.9.0.1 -> 403",
            "GET http://office.test/ | from 192.0.2.77 -> web",
        ],
    ),
    (
        &[
            ("block-cidrs", "10.9.0.0/16"),
            ("block-user-agents", "Bad Bot,~*crawl(er)?"),
            ("block-referers", "~spam\\.test"),
        ],
        &[
            "GET http://a.test/ | from 10.9.0.1 -> 403",
            "GET http://a.test/ | User-Agent: bad bot -> 403",
            "GET http://a.test/ | User-Agent: A Crawler/1 -> 403",
            "GET http://a.test/ | Referer: http://spam.test/ -> 403",
            "GET http://a.test/ | User-Agent: Bad Bot 2 -> web",
        ],
    ),
    (
        &[
            ("global-auth-url", "http://auth.settings.test:8080/"),
            ("global-auth-signin", "https://sso.test/"),
            ("global-auth-response-headers", "X-User"),
        ],
        &[
            "GET http://a.test/ -> 302 | < Location: https://sso.test/?rd=http://a.test%2F",
            "GET http://a.test/ | x-auth-status: 200 | x-auth-reply: X-User: u1 -> web | > X-User: u1",
            "GET http://open.test/ -> web",
            "GET http://a.test/.well-known/acme-challenge/x -> web",
        ],
    ),
    (
        &[
            ("add-headers", "added"),
            ("proxy-set-headers", "passed"),
            ("hide-headers", "X-Powered-By"),
            ("allow-backend-server-header", "true"),
            ("enable-underscores-in-headers", "true"),
            ("generate-request-id", "false"),
        ],
        &[
            "GET http://a.test/ | x-reply: X-Powered-By: x | x-reply: Server: own | A_B: 1 -> web | < X-Frame-Options: DENY | < X-Powered-By: | < Server: own | > X-From: 192.0.2.10 | > A_B: 1 | > X-Request-ID:",
        ],
    ),
    (
        &[
            ("server-snippet", "location ~ /\\.git { deny all; }"),
            ("location-snippet", "more_set_headers 'X-Ingress: $ingress_name';"),
            ("allow-snippet-annotations", "false"),
        ],
        &[
            "GET http://a.test/x/.git/config -> 403",
            "GET http://a.test/ -> web | < X-Ingress: a",
            "GET http://snippet.test/ -> 503",
        ],
    ),
    (
        &[("server-snippet", "deny 10.7.7.7;")],
        &[
            "GET http://inner.test/ -> 403",
            "GET http://inner.test/ | from 10.7.7.7 -> 403",
            "GET http://inner.test/ | from 10.7.0.1 -> web",
        ],
    ),
    (&[], &["GET http://snippet.test/ -> web", "GET http://a.test/x/.git/config -> web"]),
];

#[tokio::test]
async fn each_setting_applies_live() {
    let world = World::new().await;
    let (_web, auth) = (world.app("web").await, Pod::start("auth").await);
    dns::publish("auth.settings.test", &[auth.ip]);
    let site = |name: &str, annotation, value| {
        world
            .ingress(name)
            .prefix(&format!("{name}.test/"), "web")
            .annotated(annotation, value)
            .into()
    };
    world
        .apply_all([
            world
                .ingress("a")
                .prefix("a.test/", "web")
                .prefix("a.test/.well-known/acme-challenge", "web")
                .into(),
            site("office", "whitelist-source-range", "192.0.2.77"),
            site("limited", "limit-rpm", "1"),
            site("named", "configuration-snippet", "if ($host = named.test) { return 403; }"),
            site("inner", "server-snippet", "allow 10.7.0.0/16; deny all;"),
            site("open", "enable-global-auth", "false"),
            site("snippet", "configuration-snippet", "add_header A 1;"),
            config_map("added", &[("X-Frame-Options", "DENY")]),
            config_map("passed", &[("X-From", "$remote_addr")]),
        ])
        .await;
    let hawser = world.hawser_with(&[], &[]).await;
    for (at, (settings, lines)) in ROWS.iter().enumerate() {
        // A timeout of its own makes each row a load, which marks the moment that all of it applies.
        let (marker, loads) = ((100 + at).to_string(), hawser.loads().await);
        world
            .apply(config_map(
                "settings",
                &[settings, &[("keep-alive", marker.as_str())][..]].concat(),
            ))
            .await;
        hawser_e2e::wait::until_equal("the number of loads", loads + 1.0, async || {
            hawser.loads().await
        })
        .await;
        expect_all(&hawser, lines).await;
    }
}

#[tokio::test]
async fn a_bad_value_keeps_the_last_good_one_and_an_ignored_key_is_reported() {
    let world = World::new().await;
    let _web = world.app("web").await;
    world.apply(world.ingress("a").prefix("a.test/", "web")).await;
    let hawser = world
        .hawser_with(&[("whitelist-source-range", "10.0.0.0/8"), ("proxy-body-size", "1k")], &[])
        .await;
    let load = Load::start([hawser.get("http://a.test/").from("10.1.2.3")]).await;
    let edited = [
        ("whitelist-source-range", "10.0.0.0/80"),
        ("proxy-body-size", "big"),
        ("use-geoip2", "true"),
        ("hsts-max-age", "5"),
    ];
    world.apply(config_map("settings", &edited)).await;
    let lines = [
        "GET https://a.test/ -> 403 | < Strict-Transport-Security: max-age=5; *",
        "POST http://a.test/ | from 10.1.2.3 | body 2000 -> 413",
    ];
    expect_all(&hawser, &lines).await;
    world
        .warned("settings", &["data[whitelist-source-range]", "last good value", "10.0.0.0/8"])
        .await;
    world.warned("settings", &["InvalidSetting", "data[proxy-body-size]"]).await;
    world.warned("settings", &["IgnoredSetting", "data[use-geoip2]"]).await;
    world.delete(config_map("settings", &[])).await;
    hawser.logs(&["--configmap", "does not exist"]).await;
    expect_all(&hawser, &lines).await;
    load.finish_with_only(&["web"]).await;
}

#[tokio::test]
async fn a_starting_pod_is_unready_until_it_has_every_setting_that_protects() {
    let world = World::new().await;
    let api = ApiProxy::start(&world).await;
    api.inject(&["/configmaps"], Fault::Hold);
    let mut hawser =
        world.launch(&[&api.flag(), &format!("--configmap={}/settings", world.name)]).spawn();
    api.wait_for_more(&["/configmaps"], 1).await;
    assert_eq!(hawser.probe("/readyz").outcome().await, "503");
    api.heal();
    hawser.logs(&["--configmap", "does not exist", "unready"]).await;
    world
        .apply(config_map("settings", &[("block-cidrs", "everyone"), ("hsts-max-age", "long")]))
        .await;
    hawser.logs(&["data[block-cidrs]", "unready"]).await;
    assert_eq!(hawser.probe("/readyz").outcome().await, "503");
    world
        .apply(config_map("settings", &[("block-cidrs", "10.9.0.0/16"), ("hsts-max-age", "long")]))
        .await;
    hawser.wait_until_ready().await;
}

#[tokio::test]
async fn the_flags_of_ingress_nginxs_chart_are_accepted_with_a_warning_unless_that_is_unsafe() {
    let world = World::new().await;
    let hawser = world
        .hawser(&[
            "--ingress-class-by-name=true",
            "--sync-period",
            "1m",
            "--enable-metrics=true",
            "--v=2",
        ])
        .await;
    hawser.logs(&["WARN", "--ingress-class-by-name", "no effect"]).await;
    hawser.logs(&["WARN", "--sync-period", "no effect"]).await;
    let mut refused = world.launch(&["--apiserver-host=https://api.test"]).spawn();
    assert_eq!(refused.exit().await.code(), Some(2));
    refused.logs(&["--apiserver-host", "--kubeconfig"]).await;
}
