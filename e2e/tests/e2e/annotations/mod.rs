//! Each annotation has a case in `cases/`, which must hold with it and fail without it. There HOST
//! stands for the case's own host, WORLD for a domain that no other test has, and `expectation.rs` has
//! the grammar of the lines.
//!
//! `make test ONLY=annotation:NAME` runs only the cases of one annotation.

mod explain;
mod http3;

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;
use hawser_e2e::certificates::Pair;
use hawser_e2e::expectation::{expect, is_refuted};
use hawser_e2e::objects::{Ingress, config_map, secret, service, slice, slice_at, tls_secret};
use hawser_e2e::pod::AUTHORITY;
use hawser_e2e::{Hawser, Pod, World, dns};
use serde::Deserialize;

use crate::changes::equals;

/// The password is `test-only`.
pub const USERS: &str = "admin:$apr1$testsalt$cZb4SoLZVXLNrgMKOcnQW1\n";
const CASES: [&str; 10] = [
    include_str!("cases/bodies.yaml"),
    include_str!("cases/backends.yaml"),
    include_str!("cases/balancing.yaml"),
    include_str!("cases/canaries.yaml"),
    include_str!("cases/paths.yaml"),
    include_str!("cases/responses.yaml"),
    include_str!("cases/limits.yaml"),
    include_str!("cases/auth.yaml"),
    include_str!("cases/tls.yaml"),
    include_str!("cases/snippets.yaml"),
];
/// One reads the log, one needs a global setting, and one changes every route. Their cases are in
/// `metrics.rs`, `settings.rs` and `tenants.rs`. The last three need a collector, as in `tracing.rs`.
const TESTED_ELSEWHERE: [&str; 6] = [
    "enable-access-log",
    "enable-global-auth",
    "proxy-buffer-size",
    "enable-opentelemetry",
    "opentelemetry-operation-name",
    "opentelemetry-trust-incoming-span",
];

type Annotations = BTreeMap<String, String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    /// Exactly one.
    test: Annotations,
    #[serde(default)]
    with: Annotations,
    path: Option<String>,
    service: Option<String>,
    /// Makes it the second Ingress of its host. The first has these, and the Service `web`.
    main: Option<Annotations>,
    expect: Vec<String>,
}

fn cases() -> Vec<Case> {
    CASES.iter().flat_map(|file| serde_saphyr::from_str::<Vec<Case>>(file).unwrap()).collect()
}

/// All cases, or those of the annotation that `HAWSER_TEST_ANNOTATION` names.
fn chosen_cases() -> Vec<Case> {
    let mut cases = cases();
    let name = std::env::var("HAWSER_TEST_ANNOTATION").unwrap_or_default();
    if !name.is_empty() {
        cases.retain(|case| case.test.contains_key(&name));
        assert!(!cases.is_empty(), "no case in annotations/cases tests {name}");
    }
    cases
}

/// All tests share one DNS server, so two that run these cases must not publish the same name.
fn filled_in(text: &str, world: &World, host: &str) -> String {
    text.replace("HOST", host).replace("WORLD", &format!("{}.test", world.name))
}

impl Case {
    fn ingresses(&self, world: &World, host: &str, is_control: bool) -> Vec<Ingress> {
        let place = format!("{host}{}", self.path.as_deref().unwrap_or("/"));
        let annotate = |ingress: Ingress, (name, value): (&String, &String)| {
            ingress.annotated(name, &filled_in(value, world, host))
        };
        let own = world.ingress(host).specific(&place, self.service.as_deref().unwrap_or("web"));
        let own =
            self.with.iter().chain(self.test.iter().filter(|_| !is_control)).fold(own, annotate);
        let own = if self.test.contains_key("ssl-redirect")
            || self.test.contains_key("use-port-in-redirects")
        {
            own.tls(host, "tls")
        } else {
            own
        };
        // Within one second, the last name counts as oldest.
        let main = self.main.iter().map(|all| {
            all.iter().fold(world.ingress(&format!("z-{host}")).specific(&place, "web"), annotate)
        });
        main.chain([own]).collect()
    }

    async fn run(&self, world: &World, hawser: &Hawser, host: &str) -> Result<(), String> {
        for line in &self.expect {
            expect(hawser, &filled_in(line, world, host)).await?;
        }
        Ok(())
    }

    /// The negative control: on a host without the annotation, some line must get another answer.
    async fn run_control(&self, world: &World, hawser: &Hawser, host: &str) -> Result<(), String> {
        for line in &self.expect {
            if is_refuted(hawser, &filled_in(line, world, host)).await? {
                return Ok(());
            }
        }
        Err("it holds without the annotation too".to_owned())
    }
}

async fn fixtures(world: &World) -> impl Sized {
    let pods = world.apps(["web", "next", "errors", "auth", "mirror"]).await;
    dns::publish(&format!("auth.{}.test", world.name), &[pods[3].ip]);
    dns::publish(&format!("mirror.{}.test", world.name), &[pods[4].ip]);
    let many = join_all((0..8).map(async |n| Pod::start(&format!("p{n}")).await)).await;
    let (deaf, listener) = Pod::deaf().await;
    let (client, authority) = (AUTHORITY.issue("proxy", &[]), AUTHORITY.pem());
    world
        .apply_all([
            service("many"),
            slice("many", &many),
            service("two"),
            slice("two", &many[..2]),
            service("deaf"),
            slice_at("deaf", [deaf]),
            service("empty"),
            tls_secret("tls", &Pair::new("cases", &["*.test"])),
            secret("users", &[("auth", USERS.as_bytes())]),
            secret("user-map", &[("admin", b"{PLAIN}test-only")]),
            secret("ca", &[("ca.crt", authority.as_bytes())]),
            secret("other-ca", &[("ca.crt", Pair::new("other", &[]).chain.as_bytes())]),
            secret(
                "identity",
                &[
                    ("ca.crt", authority.as_bytes()),
                    ("tls.crt", client.chain.as_bytes()),
                    ("tls.key", client.key.as_bytes()),
                ],
            ),
            config_map("headers", &[("X-Extra", "for $host")]),
        ])
        .await;
    (pods, many, listener, world.at_cluster_ip("web", 80).await)
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn every_annotation_has_its_effect_without_a_reload_and_none_when_it_is_left_out() {
    let (world, cases) = (World::new().await, chosen_cases());
    let _fixtures = fixtures(&world).await;
    let start = || {
        world.hawser_with(
            &[("global-allowed-response-headers", "X-Extra")],
            &["--enable-ssl-passthrough"],
        )
    };
    let updated = start().await;
    let host =
        |at: usize, is_control| format!("c{at}{}.test", if is_control { "-without" } else { "" });
    for (at, case) in cases.iter().enumerate() {
        for ingress in [false, true]
            .into_iter()
            .flat_map(|is_control| case.ingresses(&world, &host(at, is_control), is_control))
        {
            world.apply(ingress).await;
        }
    }
    let loaded = start().await;
    equals(&updated, &loaded, "with every annotation").await;

    let (updated, loaded) = (&updated, &loaded);
    let outcomes = cases.iter().enumerate().map(async |(at, case)| {
        let (with, without) = (host(at, false), host(at, true));
        let (by_update, by_load, control) = tokio::join!(
            case.run(&world, updated, &with),
            case.run(&world, loaded, &with),
            case.run_control(&world, updated, &without)
        );
        by_update
            .and(by_load)
            .and(control)
            .err()
            .map(|failure| format!("{:?}: {failure}", case.test))
    });
    let failures = futures::StreamExt::buffer_unordered(futures::stream::iter(outcomes), 12);
    let failures: Vec<_> = futures::StreamExt::collect(failures).await;
    let failures = Vec::from_iter(failures.into_iter().flatten());
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
    assert_eq!(updated.loads().await, 1.0);
}

#[test]
fn every_annotation_that_the_manual_says_has_an_effect_has_a_case() {
    let rows = include_str!("../../../../docs/annotations.md")
        .lines()
        .filter(|row| row.contains("| works |") || row.contains("| differs |"));
    let mut untested = BTreeSet::from_iter(rows.map(|row| row.split('`').nth(1).unwrap()));
    assert!(untested.len() > 100);
    let cases = cases();
    untested.retain(|name| !cases.iter().any(|case| case.test.contains_key(*name)));
    assert_eq!(untested, TESTED_ELSEWHERE.into());
}
