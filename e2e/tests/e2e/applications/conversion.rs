//! `hawser convert` on the applications: the requests that head a manifest are sent to its
//! Ingresses, and then to the routes that were printed for them.

use hawser_e2e::command::hawser;
use hawser_e2e::eventually;
use hawser_e2e::expectation::expect;
use hawser_e2e::gateway::{Gateways, until_condition};
use serde_json::Value;

use super::Stage;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Shared,
    Own,
}

/// Words of a request, and what it gets after the conversion. A request that the manifest lacks is
/// written whole, and is sent too.
type Changes = &'static [(&'static str, &'static str)];

macro_rules! conversions {
    ($($test:ident: $file:ident, $class:ident, $exit_code:literal, $changes:expr;)*) => {$(
        #[tokio::test]
        async fn $test() {
            let manifest = include_str!(concat!("manifests/", stringify!($file), ".yaml"));
            converts(manifest, Class::$class, $exit_code, &$changes).await
        }
    )*};
}

conversions! {
    the_default_body_limit_is_kept: plain, Shared, 0, [("https://", "404")];
    https_keeps_its_redirect_its_certificate_and_hsts: grafana, Own, 0, [];
    a_challenge_stays_open_while_the_certificate_is_missing: acme, Shared, 0, [("https://", "404")];
    external_auth_is_kept: oauth2_proxy, Own, 0, [];
    auth_with_a_snippet_is_left_out: authelia, Shared, 1, [("https://", "500")];
    passthrough_becomes_a_tls_route: argocd_passthrough, Own, 0, [("https://", "argocd-server | certificate pod.test")];
    grpc_is_kept_and_tls_to_pods_is_never_dropped: grpc, Shared, 1, [("https://console", "500")];
    prefixes_and_large_uploads_are_kept: harbor, Shared, 0, [];
    a_raised_body_limit_is_kept: gitlab, Own, 0, [("group%2Fapp", "webservice"), ("body 3000000", "webservice")];
    affinity_is_kept: keycloak, Shared, 0, [("62000", "")];
    plain_http_beside_tls_is_kept: minio, Shared, 0, [];
    a_snippets_denial_never_falls_to_the_root: nextcloud, Shared, 1, [("config.php", "500")];
    basic_auth_is_kept: longhorn, Own, 0, [];
    a_canarys_weight_and_header_are_kept: rollouts_canary, Shared, 0, [];
    a_canarys_header_still_outranks_its_cookie: flagger_ab, Own, 0, [];
    a_rewrite_that_strips_a_prefix_is_kept: rewrite, Shared, 0, [("/API", "404"), ("a%2Fb", "api | path /a%2Fb")];
    patterns_keep_their_winners: regex_spread, Own, 0, [];
    each_type_of_path_is_kept: path_types, Own, 0, [];
    cors_is_kept: cors, Shared, 0, [
        ("OPTIONS", "api"),
        (
            "OPTIONS http://api.example.test/x | Origin: https://app.example.test | Access-Control-Request-Method: POST",
            "204 | < Access-Control-Allow-Origin: https://app.example.test | < Access-Control-Allow-Credentials: true | < Access-Control-Allow-Methods: GET, POST"
        ),
    ];
    source_ranges_and_satisfy_are_kept: source_ranges, Own, 0, [];
    rate_limits_are_kept: rate_limit, Shared, 0, [];
    a_host_with_client_certificates_is_left_out: client_certs, Shared, 1, [("https://", "500"), ("/public", "500")];
    redirects_are_kept: redirects, Shared, 0, [
        ("moved.", "301 | < Location: https://new.example.test/welcome?b=1"),
        ("?x=1", "302 | < Location: http://corp.example.test/home?x=1"),
    ];
    a_wildcard_keeps_to_one_label_on_the_shared_class: wildcard, Shared, 0, [];
    a_host_inherits_nothing_from_a_wildcard: wildcard, Own, 0, [];
    an_external_name_and_its_host_header_are_kept: external_name, Shared, 0, [("x-status: 302", "302"), ("x-status: 502", "502 | pod site")];
    the_winner_of_a_conflict_is_converted: conflict, Own, 0, [("/nothing", "404")];
    values_are_read_as_the_ingress_read_them: invalid_values, Shared, 0, [];
}

async fn converts(manifest: &str, class: Class, exit_code: i32, changes: Changes) {
    // The test that only serves this manifest publishes the same names in DNS.
    let manifest = &manifest
        .replace("auth-url: http://", "auth-url: http://converted.")
        .replace("nas.example.test", "converted.nas.example.test");
    let lines = Vec::from_iter(manifest.lines().map_while(|line| line.strip_prefix("# ")));
    let is_request = |line: &&str| line.contains(" -> ");
    let steps = Vec::from_iter(lines.iter().copied().take_while(|line| !is_request(line)));
    let requests = Vec::from_iter(lines.iter().copied().skip(steps.len()).take_while(is_request));
    let mut stage = Stage::set(manifest, &lines).await;
    let name = stage.home().name.clone();
    let shared_class = format!("--gateway-shared-class={name}");
    let mut flags = Vec::from_iter((class == Class::Shared).then_some(shared_class.as_str()));
    flags.extend(
        steps
            .iter()
            .filter_map(|it| it.strip_prefix("restart "))
            .filter(|it| it.contains("passthrough")),
    );
    let mut running = Gateways::new(stage.home()).await.hawser(&flags).await;
    for step in steps.iter().filter(|step| !step.starts_with("restart ")) {
        stage.step(step, &mut running).await;
    }
    for line in &requests {
        eventually("the Ingress answers", async || expect(&running, line).await).await;
    }

    let (home, gateway) = (stage.home(), format!("{name}/front"));
    let command =
        ["convert", "--ingress-class", &name, "--gateway-class", &name, "--gateway", &gateway];
    let converted = hawser(&[&command[..], &flags].concat(), "").await;
    converted.says(exit_code, &[]);
    let objects: Vec<Value> = serde_saphyr::from_multiple(&converted.out).unwrap();
    let world_of = |object: &Value| {
        let mut worlds = stage.worlds.iter().map(|(_, world)| world);
        worlds.find(|world| object["metadata"]["namespace"] == world.name.as_str()).unwrap()
    };
    for object in &objects {
        world_of(object).apply(object.clone()).await;
    }
    let front = objects.last().unwrap();
    if class == Class::Own {
        let gateways = Gateways::unprepared(home, 1);
        running.http_port = gateways.port("front", 80).await;
        if front.to_string().contains(":443") {
            running.https_port = gateways.port("front", 443).await;
        }
        gateways.set_addresses("front", &["192.0.2.80"]).await;
        until_condition(home, front, "", "Programmed", "True/Programmed").await;
    }
    for route in objects.iter().filter(|it| it["kind"].as_str().unwrap().ends_with("Route")) {
        until_condition(world_of(route), route, "/parents/0", "Accepted", "True/Accepted").await;
    }
    if class == Class::Shared {
        for (at, ingress) in stage.objects.iter().filter(|(_, it)| it["kind"] == "Ingress") {
            stage.worlds[*at].1.delete(ingress.clone()).await;
        }
        // One watch brings the deletions and then these. The first marker may share an update with
        // the deletions, and that update has ended once the second is served.
        for host in ["first-marker.test", "second-marker.test"] {
            home.apply(home.ingress("marker").prefix(&format!("{host}/"), "absent")).await;
            running.get(&format!("http://{host}/")).until("503").await;
        }
    }

    let is_new = |words: &str| !requests.iter().any(|line| line.contains(words));
    for (request, answer) in changes.iter().filter(|(words, _)| is_new(words)) {
        assert_eq!(expect(&running, &format!("{request} -> {answer}")).await, Ok(()));
    }
    for line in requests {
        let (request, answer) = line.split_once(" -> ").unwrap();
        let changed = changes.iter().find(|(words, _)| request.contains(words));
        // An empty answer marks a listed difference whose outcome is of no interest.
        let answer = changed.map_or(answer, |(_, answer)| answer);
        if !answer.is_empty() {
            let outcome = expect(&running, &format!("{request} -> {answer}")).await;
            assert_eq!(outcome, Ok(()), "{}{}", converted.error, converted.out);
        }
    }
}
