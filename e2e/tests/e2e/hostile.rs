//! Punctuation, line breaks and long values in every annotation, and patterns that mean harm.

use fastrand::Rng;
use hawser_e2e::World;
use hawser_e2e::expectation::expect_all;
use hawser_e2e::load::Load;
use hawser_e2e::objects::secret;
use hawser_e2e::pod::{AUTHORITY, Echo};

use crate::changes::equals_a_fresh_load;
use crate::forwarding::plain_site;

const STARTS: [&str; 9] =
    ["", "", "/", "http://a.invalid/", "a", "1", "true", "10.0.0.0/8", "add_header A "];
const PIECES: [&str; 26] = [
    " ",
    ";",
    "\n",
    "\r\nx-marker: 1\r\n",
    "\nhttp-request set-header x-marker 1\n",
    "; set map maps/routes.map a.test/ x;",
    "\"",
    "'",
    "\\",
    "\\1",
    "#",
    "$",
    "${",
    "%[env(HOME)]",
    "%0d%0ax-marker:1",
    "|",
    "&auth=",
    "=",
    " <<\n",
    "{{ 1 }}",
    ")",
    "]",
    ",",
    "\t",
    "é",
    "\0",
];
/// They switch on the annotations that do nothing alone.
const CONTEXT: [(&str, &str); 9] = [
    ("enable-cors", "true"),
    ("affinity", "cookie"),
    ("backend-protocol", "HTTPS"),
    ("proxy-ssl-secret", "ca"),
    ("proxy-ssl-server-name", "on"),
    ("proxy-redirect-from", "http://a/"),
    ("proxy-redirect-to", "http://b/"),
    ("rewrite-target", "/x"),
    ("auth-tls-secret", "ca"),
];

pub fn hostile(random: &mut Rng) -> String {
    let pieces = String::from_iter((0..random.u8(1..4)).map(|_| random.choice(PIECES).unwrap()));
    let long = "a".repeat(random.choice([0, 0, 0, 0, 900, 3900, 60_000]).unwrap());
    [random.choice(STARTS).unwrap(), &pieces, &long, random.choice(["", ";"]).unwrap()].concat()
}

#[tokio::test]
async fn whatever_an_annotation_or_a_path_holds_is_refused_or_stays_text() {
    let rows =
        include_str!("../../../docs/annotations.md").lines().filter(|row| row.starts_with("| `"));
    let names = Vec::from_iter(rows.map(|row| row.split('`').nth(1).unwrap()));
    assert_eq!(names.len(), 138);
    let (world, hawser, _) = plain_site(&[]).await;
    world.apply(secret("ca", &[("ca.crt", AUTHORITY.pem().as_bytes())])).await;
    let healthy = Load::start([hawser.get("http://a.test/")]).await;
    for seed in 0..4 {
        let mut random = Rng::with_seed(seed);
        for (at, name) in names.iter().enumerate() {
            let ingress = world.ingress(&format!("h{at}")).prefix(&format!("h{at}.test/"), "web");
            let ingress = ingress.specific(&format!("h{at}.test/p{}", hostile(&mut random)), "web");
            world
                .apply(ingress.annotated_with(&CONTEXT).annotated(name, &hostile(&mut random)))
                .await;
        }
        equals_a_fresh_load(&world, &hawser, &format!("seed {seed}")).await;
        let mut reached_the_pod = 0;
        for (at, name) in names.iter().enumerate() {
            let reply = hawser
                .get(&format!("http://h{at}.test/"))
                .header("origin", "http://o.test")
                .send()
                .await;
            let passed_on = reply.status == 200 && reply.echo().header("x-marker").is_some();
            assert!(reply.header("x-marker").is_none() && !passed_on, "seed {seed}, {name}");
            reached_the_pod += usize::from(reply.outcome() == "web");
        }
        // A request that the proxy answers itself can pass no header on, and so proves little. That
        // is right only for annotations that protect, of which about 20 close their route here.
        assert!(reached_the_pod >= 110, "seed {seed}: {reached_the_pod} requests reached the pod");
    }
    healthy.finish_with_only(&["web"]).await;
    assert_eq!(hawser.metric("hawser_reloads_total{reason=\"command_failed\"}").await, 0.0);
}

#[tokio::test]
async fn whatever_a_directive_is_given_is_refused_or_stays_text() {
    const DIRECTIVES: [&str; 14] = [
        "rewrite ^ /n? last; rewrite ^/n$ ARG break;",
        "rewrite ^/$ /nARG;",
        "set $args ARG;",
        "error_page 404 /ARG; proxy_intercept_errors on;",
        "error_page 404 https://a.invalid/ARG; proxy_intercept_errors on;",
        "default_type ARG; return 200 ARG;",
        "more_set_headers -s 404 A:ARG;",
        "more_set_input_headers A:ARG;",
        "more_clear_input_headers ARG*;",
        "proxy_redirect / ARG;",
        "proxy_cookie_path ~(.*) ARG;",
        "sub_filter pod ARG; sub_filter_types *;",
        "proxy_ssl_server_name on; proxy_ssl_name ARG;",
        "limit_except ARG { allow all; }",
    ];
    let (world, hawser, _) = plain_site(&[]).await;
    for seed in 0..8 {
        let mut random = Rng::with_seed(seed);
        for (at, directive) in DIRECTIVES.iter().enumerate() {
            // Escaped as nginx reads it, so that the text gets past the parser, with a client's text after it.
            let escape = |c: char| match c {
                '\n' => "\\n".to_owned(),
                '\r' => "\\r".to_owned(),
                ' ' | '\t' | ';' | '{' => String::new(),
                '"' | '\'' | '\\' => format!("\\{c}"),
                c => c.to_string(),
            };
            let text = String::from_iter(hostile(&mut random).chars().take(200).map(escape));
            let snippet = directive.replace("ARG", &format!("x{text}${{arg_a}}$uri"));
            let ingress = world.ingress(&format!("d{at}")).prefix(&format!("d{at}.test/"), "web");
            let kind = if seed % 2 == 0 { "configuration-snippet" } else { "server-snippet" };
            world.apply(ingress.annotated(kind, &snippet)).await;
        }
        equals_a_fresh_load(&world, &hawser, &format!("seed {seed}")).await;
        let mut served = 0;
        for (at, directive) in DIRECTIVES.iter().enumerate() {
            let request =
                hawser.get(&format!("http://d{at}.test/%0d%0ax-marker:1?a=%0d%0ax-marker:1"));
            let request = request.header("x-status", "404").header("x-reply", "Location: /a");
            let reply = request.header("x-reply", "Set-Cookie: a=1; Path=/").send().await;
            let echo = serde_json::from_slice::<Echo>(&reply.body).ok();
            let passed_on = echo.is_some_and(|echo| echo.header("x-marker").is_some());
            assert!(reply.header("x-marker").is_none() && !passed_on, "seed {seed}, {directive}");
            served += usize::from(reply.status != 503);
        }
        assert!(served >= 6, "seed {seed}: {served} routes were served");
    }
    assert_eq!(hawser.loads().await, 1.0);
}

#[tokio::test]
async fn a_pattern_reaches_no_other_host_and_its_backtracking_opens_nothing() {
    let world = World::new().await;
    let _pods = world.apps(["web", "thief"]).await;
    let with_pattern = |name: &str, path: &str, service| {
        world
            .ingress(name)
            .specific(&format!("{name}.test{path}"), service)
            .annotated("use-regex", "true")
    };
    // Enough of them to share every list of patterns.
    world.apply_all((0..64).map(|n| with_pattern(&format!("v{n}"), "/(.*)", "web").into())).await;
    for (n, path) in
        ["/x|.*", "/x)|(.*", "/x|^.*", "/(*ACCEPT)", "/x(*LIMIT_MATCH=999999999)", r"/x\Q"]
            .into_iter()
            .enumerate()
    {
        world.apply(with_pattern(&format!("t{n}"), path, "thief")).await;
    }
    world
        .apply(
            with_pattern("slow", "/a*a*a*[bc]", "thief")
                .annotated("whitelist-source-range", "10.0.0.0/8"),
        )
        .await;
    world.apply(world.ingress("slow-root").prefix("slow.test/", "web")).await;
    world.apply(with_pattern("broken", "/admin/(", "thief")).await;
    world.apply(world.ingress("broken-root").prefix("broken.test/", "web")).await;
    let hawser = world.hawser(&[]).await;
    let (worker, healthy) =
        (hawser.worker_pid().await, Load::start([hawser.get("http://v0.test/x")]).await);
    for n in 0..64 {
        assert_eq!(hawser.get(&format!("http://v{n}.test/x")).outcome().await, "web");
    }
    let long = "a".repeat(8000);
    let (endless, hidden) = (
        format!("GET http://slow.test/{long} | times 50 -> 400"),
        format!("GET http://slow.test/{long}b -> 403"),
    );
    expect_all(
        &hawser,
        &[
            &endless,
            &hidden,
            "GET http://slow.test/aa -> web",
            "GET http://broken.test/admin/x -> 503",
            "GET http://broken.test/x -> web",
        ],
    )
    .await;
    world.warned("broken", &["RouteClosed", "paths[0].path", "does not compile"]).await;
    healthy.finish_with_only(&["web"]).await;
    assert_eq!(hawser.worker_pid().await, worker);
}

#[tokio::test]
async fn one_bad_value_blocks_no_change_and_no_restart() {
    let (world, hawser, _) = plain_site(&[]).await;
    world
        .apply(
            world.ingress("b").prefix("b.test/", "web").annotated("proxy-body-size", "unlimited"),
        )
        .await;
    world.apply(world.ingress("a").prefix("c.test/", "web")).await;
    for hawser in [hawser, world.hawser(&[]).await] {
        expect_all(
            &hawser,
            &[
                "GET http://c.test/ -> web",
                "GET http://b.test/ -> web",
                "POST http://b.test/ | Content-Length: 1048577 -> 413",
            ],
        )
        .await;
        world
            .warned(
                "b",
                &["InvalidAnnotation", "proxy-body-size", "default applies", "such as 512k"],
            )
            .await;
    }
}
