use std::collections::BTreeSet;

use fastrand::Rng;
use hawser_model::Touched;

use super::*;
use crate::IngressClass;

const NAMES: [&str; 3] = ["p", "q", "r"];
const HOSTS: [&str; 5] = ["a.test", "x.w.test", "y.w.test", "*.w.test", ""];

const ANNOTATIONS: [(&str, &str); 14] = [
    ("canary", "true"),
    ("auth-url", "bad"),
    ("unknown", "1"),
    ("use-regex", "true"),
    ("rewrite-target", "/"),
    ("auth-tls-secret", "p"),
    ("server-alias", "x.w.test,b.test"),
    ("from-to-www-redirect", "true"),
    ("backend-protocol", "HTTPS"),
    ("proxy-ssl-secret", "q"),
    ("default-backend", "r"),
    ("custom-headers", "p"),
    ("server-snippet", "location /a { deny all; }"),
    ("ssl-passthrough", "true"),
];

fn pick<'a>(random: &mut Rng, from: &[&'a str]) -> &'a str {
    from[random.usize(..from.len())]
}

fn random_ingress(random: &mut Rng, name: &str) -> Change {
    let place = |random: &mut Rng| {
        [pick(random, &HOSTS), pick(random, &["/", "/a", "/a/", "/a/b", "/bad\n"])].concat()
    };
    let rules: Vec<_> =
        (0..random.u8(..4)).map(|_| rule(&place(random), pick(random, &NAMES))).collect();
    let tls: Vec<_> = (0..random.u8(..3))
        .map(|_| json!({"hosts": [pick(random, &HOSTS)], "secretName": pick(random, &NAMES)}))
        .collect();
    let annotation = |random: &mut Rng| {
        let (name, value) = ANNOTATIONS[random.usize(..ANNOTATIONS.len())];
        (format!("hawser.dev/{name}"), value)
    };
    let annotations = BTreeMap::from_iter((0..random.u8(..4)).map(|_| annotation(random)));
    let spec = json!({
        "ingressClassName": pick(random, &["hawser", "hawser", "edge", ""]),
        "defaultBackend": (random.u8(..4) == 0).then(|| backend(pick(random, &NAMES))),
        "rules": rules, "tls": tls, "annotations": annotations,
    });
    ingress(name, random.u8(..3), spec)
}

/// The change, under the identity of the object that it replaces.
fn random_change(random: &mut Rng, secrets: &[Box<Secret>]) -> (String, Change) {
    let name = format!("{}/{}", pick(random, &["one", "two"]), pick(random, &NAMES));
    let addresses: Vec<_> =
        ["10.0.0.1", "10.0.0.2", "127.0.0.1"].into_iter().filter(|_| random.bool()).collect();
    let (kind, gone) = (random.u8(..11), random.u8(..4) == 0);
    let change = match kind {
        0 => {
            let class = IngressClass {
                controller: pick(random, &["us", "them"]).into(),
                is_default: random.bool(),
            };
            return ("class".into(), Change::IngressClass("edge".into(), (!gone).then_some(class)));
        }
        1 => {
            return (
                "dns".into(),
                Change::Address(
                    "nas.test".into(),
                    Ok(addresses.iter().map(|ip| ip.parse().unwrap()).collect()),
                ),
            );
        }
        2 => Change::Secret(key(&name), secrets[random.usize(..secrets.len())].clone()),
        3 if gone => Change::Service(key(&name), None),
        3 if random.u8(..3) == 0 => {
            service(&name, json!({"type": "ExternalName", "externalName": "nas.test"}))
        }
        3 => service(&name, json!({"ports": [{"port": random.u8(80..82)}]})),
        4 if gone => Change::Slice(key(&name), None),
        4 => slice(&name, pick(random, &NAMES), "IPv4", &addresses),
        9 => {
            return (
                format!("map {name}"),
                config_map(&name, json!({pick(random, &["X-A", "limit-rps"]): "1"})),
            );
        }
        10 => {
            let setting =
                pick(random, &["allow-cross-namespace-hosts", "force-ssl-redirect", "hsts"]);
            let data = json!({setting: random.bool().to_string(), "global-allowed-response-headers": pick(random, &["X-A", "X-B"])});
            return ("settings".into(), config_map("ops/settings", data));
        }
        _ if gone => Change::Ingress(key(&name), None),
        _ => random_ingress(random, &name),
    };
    (format!("{} {name}", kind.min(5)), change)
}

/// Brings `copy` up to date by looking only at what was reported as touched.
fn follow(copy: &mut Model, model: &Model, touched: &Touched) {
    fn part<K: Ord + Clone, V: Clone>(
        copy: &mut BTreeMap<K, V>,
        all: &BTreeMap<K, V>,
        touched: &BTreeSet<K>,
    ) {
        copy.retain(|key, _| !touched.contains(key));
        copy.extend(touched.iter().filter_map(|key| Some((key.clone(), all.get(key)?.clone()))));
    }
    if touched.settings {
        copy.settings = model.settings.clone();
    }
    part(&mut copy.listeners.gateways, &model.listeners.gateways, &touched.sockets);
    part(&mut copy.hosts, &model.hosts, &touched.hosts);
    part(&mut copy.backends, &model.backends, &touched.backends);
    part(&mut copy.certificates, &model.certificates, &touched.certificates);
}

#[test]
fn after_any_changes_the_incremental_model_equals_one_built_from_nothing() {
    let secrets = [
        Secret::missing().into(),
        tls_secret(&["a.test"]),
        tls_secret(&["a.test", "*.w.test"]),
        tls_secret(&["x.w.test"]),
    ];
    let (mut gateway_routes, mut shared_routes) = (0, 0);
    for seed in 0..40 {
        let (mut random, mut harness, mut objects) =
            (Rng::with_seed(seed), Harness::new([]), BTreeMap::new());
        let (mut copy, mut standing, mut followed) =
            (harness.model().clone(), BTreeSet::new(), BTreeSet::new());
        for step in 0..60 {
            let batch: Vec<_> = (0..random.u8(1..8))
                .map(|_| match seed % 2 == 1 && random.u8(..3) > 0 {
                    true => super::gateway::random::change(&mut random),
                    false => random_change(&mut random, &secrets),
                })
                .collect();
            objects.extend(batch.clone());
            for translation in harness.apply(batch.into_iter().map(|(_, change)| change)) {
                follow(&mut copy, harness.model(), &translation.touched);
                translation.resolved.iter().for_each(|problem| assert!(standing.remove(problem)));
                translation
                    .raised
                    .into_iter()
                    .for_each(|problem| assert!(standing.insert(problem)));
                translation.released.iter().for_each(|lookup| assert!(followed.remove(lookup)));
                translation.wanted.into_iter().for_each(|lookup| assert!(followed.insert(lookup)));
            }
            let mut fresh = Harness::new([]);
            let mut wanted = BTreeSet::new();
            for translation in fresh.apply(objects.values().cloned()) {
                // An object that waited for an answer may take a host from one that had asked too.
                wanted.retain(|lookup| !translation.released.contains(lookup));
                wanted.extend(translation.wanted);
            }
            let at = format!("seed {seed}, step {step}");
            assert_eq!(harness.model(), fresh.model(), "{at}");
            assert_eq!(&copy, fresh.model(), "{at}: a change was not reported as touched");
            assert_eq!(BTreeSet::from_iter(&standing), fresh.translator.problems(), "{at}");
            // The first translation, before any object, asked for the settings.
            assert_eq!(followed, wanted, "{at}");
            assert_eq!(
                harness.translator.gateways().verdicts(),
                fresh.translator.gateways().verdicts(),
                "{at}"
            );
            for (id, host) in copy.hosts.iter().filter(|(_, host)| host.listener.is_some()) {
                let count = if id.table == hawser_model::HostTable::Ingress {
                    &mut shared_routes
                } else {
                    &mut gateway_routes
                };
                *count += host.backends().count();
            }
        }
    }
    assert!(gateway_routes > 50 && shared_routes > 20, "{gateway_routes} {shared_routes}");
}

#[test]
fn a_changed_slice_touches_only_its_own_backend() {
    let mut harness = Harness::new(NAMES.into_iter().flat_map(|name| {
        let spec = json!({"rules": [rule(&format!("{name}.test/"), name)]});
        [
            service(&format!("a/{name}"), json!({"ports": [{"port": 80}]})),
            ingress(&format!("a/{name}"), 1, spec),
        ]
    }));
    let touched = harness.apply([slice("a/q-1", "q", "IPv4", &["10.0.0.1"])]).remove(0).touched;
    assert!(touched.hosts.is_empty());
    assert_eq!(Vec::from_iter(touched.backends.iter().map(ToString::to_string)), ["a/q:80"]);
}
