//! Manifests as real applications have them, served unchanged. The comments that head each file are
//! its test: lines in the grammar of `expectation.rs`, between the steps of [`Stage::step`].

mod conversion;

use std::collections::BTreeMap;

use hawser_e2e::certificates::Pair;
use hawser_e2e::client::Request;
use hawser_e2e::expectation::expect;
use hawser_e2e::objects::{config_map, secret, service_with, slice, tls_secret};
use hawser_e2e::pod::{AUTHORITY, PORT, unused_address};
use hawser_e2e::{Hawser, Pod, World, dns, eventually};
use serde_json::{Value, json};

macro_rules! applications {
    ($($name:ident),* $(,)?) => {$(
        #[tokio::test]
        async fn $name() {
            serves(include_str!(concat!("manifests/", stringify!($name), ".yaml"))).await
        }
    )*};
}

applications![
    plain,
    grafana,
    acme,
    oauth2_proxy,
    authelia,
    argocd_passthrough,
    grpc,
    harbor,
    gitlab,
    keycloak,
    minio,
    nextcloud,
    longhorn,
    rollouts_canary,
    flagger_ab,
    rewrite,
    regex_spread,
    path_types,
    cors,
    source_ranges,
    rate_limit,
    client_certs,
    redirects,
    wildcard,
    external_name,
    conflict,
    invalid_values
];

struct Stage {
    /// By the namespace that the manifest names. The first one's class is served.
    worlds: Vec<(String, World)>,
    objects: Vec<(usize, Value)>,
    pods: Vec<Pod>,
}

async fn serves(manifest: &str) {
    let lines = Vec::from_iter(manifest.lines().map_while(|line| line.strip_prefix("# ")));
    let mut stage = Stage::set(manifest, &lines).await;
    let mut hawser = stage.home().hawser_with(&[], &[]).await;
    let mut is_settled = true;
    for line in lines {
        if !line.contains(" -> ") {
            stage.step(line, &mut hawser).await;
            is_settled = false;
        } else if std::mem::replace(&mut is_settled, true) {
            assert_eq!(expect(&hawser, line).await, Ok(()));
        } else {
            eventually("the step has its effect", async || expect(&hawser, line).await).await;
        }
    }
}

impl Stage {
    async fn set(manifest: &str, lines: &[&str]) -> Self {
        let mut stage = Self { worlds: Vec::new(), objects: Vec::new(), pods: Vec::new() };
        for mut object in serde_saphyr::from_str_multiple::<Value, Vec<_>>(manifest).unwrap() {
            let namespace = object["metadata"]
                .as_object_mut()
                .unwrap()
                .remove("namespace")
                .unwrap()
                .as_str()
                .unwrap()
                .to_owned();
            if stage.worlds.iter().all(|(name, _)| *name != namespace) {
                stage.worlds.push((namespace.clone(), World::new().await));
            }
            let at = stage.worlds.iter().position(|(name, _)| *name == namespace).unwrap();
            let class = format!("\"{}\"", stage.home().name);
            let text = object
                .to_string()
                .replace("\"nginx\"", &class)
                .replace(&format!("\"{namespace}/"), &format!("\"{}/", stage.worlds[at].1.name));
            let object: Value = serde_json::from_str(&text).unwrap();
            stage.worlds[at].1.apply_as_oldest(object.clone()).await;
            stage.objects.push((at, object));
        }
        for (at, object) in stage.objects.clone() {
            stage
                .supply(at, &object, |name| lines.contains(&format!("absent {name}").as_str()))
                .await;
        }
        stage
    }

    fn home(&self) -> &World {
        &self.worlds[0].1
    }

    /// Creates what the object refers to. Each pod answers under its Service's name.
    async fn supply(&mut self, at: usize, object: &Value, is_absent: impl Fn(&str) -> bool) {
        let world = &self.worlds[at].1;
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
        let annotation = |name: &str| {
            object["metadata"]["annotations"][format!("nginx.ingress.kubernetes.io/{name}")]
                .as_str()
        };
        for entry in list(&object["spec"]["tls"])
            .iter()
            .filter(|entry| !is_absent(&text(&entry["secretName"])))
        {
            let name = text(&entry["secretName"]);
            world.apply(tls_secret(&name, &Pair::new(&name, &[&text(&entry["hosts"][0])]))).await;
        }
        if let Some(url) = annotation("auth-url").map(|url| url.parse::<http::Uri>().unwrap()) {
            self.pods.push(Pod::at("auth", unused_address(), url.port_u16().unwrap_or(80)).await);
            dns::publish(url.host().unwrap(), &[self.pods.last().unwrap().ip]);
        }
        if let Some(name) = object["spec"]["externalName"].as_str() {
            self.pods.push(Pod::start(&text(&object["metadata"]["name"])).await);
            dns::publish(name, &[self.pods.last().unwrap().ip]);
        }
        let paths = list(&object["spec"]["rules"])
            .into_iter()
            .flat_map(|rule| list(&rule["http"]["paths"]));
        let backends = paths
            .map(|path| path["backend"].clone())
            .chain([object["spec"]["defaultBackend"].clone()]);
        let mut ports = BTreeMap::from_iter(
            backends
                .filter(|it| !it.is_null())
                .map(|it| (text(&it["service"]["name"]), it["service"]["port"].clone())),
        );
        ports.extend(annotation("default-backend").map(|name| (name.to_owned(), json!({}))));
        ports.extend(
            object["data"]["22"].is_string().then(|| ("shell".to_owned(), json!({"number": 22}))),
        );
        for (name, port) in ports.into_iter().filter(|(name, _)| !is_absent(name)) {
            let (port_name, number) = (
                port["name"].as_str().unwrap_or("http"),
                port["number"].as_u64().unwrap_or(80) as u16,
            );
            let service = service_with(
                &name,
                json!({"ports": [{"name": port_name, "port": number, "targetPort": PORT}]}),
            );
            if world.read(service.clone()).await.is_none() {
                let pod = Pod::start(&name).await;
                let mut endpoints = slice(&name, [&pod]);
                endpoints["ports"][0]["name"] = port_name.into();
                world.apply_all([service, endpoints]).await;
                self.pods.push(pod);
                if annotation("service-upstream").or(annotation("ssl-passthrough")).is_some() {
                    self.pods.push(world.at_cluster_ip(&name, number).await);
                }
            }
        }
    }

    async fn step(&mut self, line: &str, hawser: &mut Hawser) {
        let home = &self.worlds[0].1;
        match *Vec::from_iter(line.split(' ')) {
            ["absent", _] | ["wait"] => {}
            ["restart", flag] => {
                *hawser = home.hawser_with(&[], &[&flag.replace("NAMESPACE", &home.name)]).await
            }
            ["setting", key, value] => {
                drop(home.apply(config_map("settings", &[(key, value)])).await)
            }
            ["authority", name] => {
                drop(home.apply(secret(name, &[("ca.crt", AUTHORITY.pem().as_bytes())])).await)
            }
            ["empty", service] => drop(home.apply(slice(service, [])).await),
            ["pods", service, count] => {
                let name =
                    |n| if count == "1" { service.to_owned() } else { format!("{service}-{n}") };
                let pods = futures::future::join_all(
                    (0..count.parse().unwrap()).map(async |n: u8| Pod::start(&name(n)).await),
                )
                .await;
                home.apply(slice(service, &pods)).await;
                self.pods.extend(pods);
            }
            ["delete", "Secret", name] => assert!(home.delete(secret(name, &[])).await),
            ["delete", "Ingress", name] => {
                let (at, object) = self
                    .objects
                    .iter()
                    .find(|(_, object)| object["metadata"]["name"] == name)
                    .unwrap();
                assert!(self.worlds[*at].1.delete(object.clone()).await);
            }
            ["websocket", url] => assert!(hawser.get(url).websocket().await.echoes().await),
            ["tcp", port, pod] => drop(
                Request::new(([127, 0, 0, 1], port.parse().unwrap()).into(), 0, "http://any/")
                    .until(pod)
                    .await,
            ),
            _ => panic!("unknown step {line}"),
        }
    }
}
