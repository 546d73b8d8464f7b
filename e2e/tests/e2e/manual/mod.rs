//! Follows the manual as a reader would. Each page runs from top to bottom in a namespace of its own.
//!
//! | In the page | The test |
//! |---|---|
//! | A `yaml` block of objects | Applies it with kubectl, and saves it in `manifests/` |
//! | A `yaml` block that starts with `metadata:` | Applies it as part of the README's Ingress |
//! | Any other `yaml` block | Has Helm render it as values, and gives Hawser the ConfigMap that results |
//! | A `console` block | Runs each command, which must print what the page shows |
//! | `<!-- test: LINE -->` | Checks a line of `expectation.rs`, for a result that curl cannot show |
//!
//! An `sh` block is not run, since it needs what the sandbox lacks. The test plays the kubelet and
//! cert-manager: it supplies the pods and the certificates that an object names.

mod page;
mod terminal;

use std::collections::BTreeMap;

use hawser_e2e::expectation::expect;
use hawser_e2e::gateway::Gateways;
use hawser_e2e::objects::{config_map, service_with, slice, tls_secret};
use hawser_e2e::pod::{AUTHORITY, unused_address};
use hawser_e2e::{Hawser, Pod, World, dns, eventually};
use serde_json::{Value, json};

use crate::chart::helm::helm;
use page::Example;
use terminal::Terminal;

macro_rules! pages {
    ($($test:ident: $page:literal,)*) => {$(
        #[tokio::test]
        async fn $test() {
            follow(&read($page)).await
        }
    )*};
}

pages! {
    the_readme_reaches_its_ingress: "README.md",
    getting_started_works_step_by_step: "docs/getting-started.md",
    each_recipe_gives_its_result: "docs/recipes.md",
    the_examples_of_routing_hold: "docs/routing.md",
    the_examples_of_annotations_hold: "docs/annotations.md",
    the_examples_of_settings_hold: "docs/configmap.md",
    the_examples_of_snippets_hold: "docs/snippets.md",
    the_examples_of_gateway_api_hold: "docs/gateway-api.md",
    the_commands_print_what_is_shown: "docs/commands.md",
    the_chart_takes_the_values_for_installing: "docs/install.md",
    the_chart_takes_the_values_for_monitoring: "docs/observability.md",
    the_chart_takes_the_values_for_migrating: "docs/migrate-from-ingress-nginx.md",
}

fn read(page: &str) -> String {
    std::fs::read_to_string(format!("{}/../{page}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

async fn follow(page: &str) {
    let examples = page::examples(page);
    assert!(!examples.is_empty());
    let world = World::new().await;
    let mut reader = Reader::new(&world, page.contains("\nkind: Gateway\n")).await;
    for example in examples {
        match example {
            Example::Yaml(text) => reader.take(&text).await,
            Example::Command { line, output } => reader.run(&line, &output).await,
            Example::Expectation(line) => {
                eventually("the page is right", async || expect(&reader.hawser, &line).await).await
            }
        }
    }
}

struct Reader<'a> {
    world: &'a World,
    gateways: Option<Gateways<'a>>,
    hawser: Hawser,
    terminal: Terminal,
    /// By the name of the Service or the host that they stand for.
    pods: BTreeMap<String, Pod>,
}

impl<'a> Reader<'a> {
    async fn new(world: &'a World, has_gateway: bool) -> Self {
        world.apply(config_map("settings", &[])).await;
        let flag = format!("--configmap={}/settings", world.name);
        let gateways = if has_gateway { Some(Gateways::new(world).await) } else { None };
        let hawser = match &gateways {
            Some(gateways) => gateways.hawser(&[&flag]).await,
            None => world.hawser(&[&flag]).await,
        };
        let terminal = Terminal::open(world).await;
        terminal.lead_curl_to(hawser.http_port, hawser.https_port);
        Self { world, gateways, hawser, terminal, pods: BTreeMap::new() }
    }

    async fn take(&mut self, yaml: &str) {
        let documents: Vec<Value> = serde_saphyr::from_str_multiple(yaml).unwrap();
        for document in documents {
            if document["kind"].is_string() {
                self.apply(document).await;
            } else if document["metadata"].is_object() {
                let mut ingress = readme_ingress();
                ingress["metadata"]["annotations"] = document["metadata"]["annotations"].clone();
                self.apply(ingress).await;
            } else {
                self.install(yaml).await;
            }
        }
    }

    /// Tests share a cluster, so the class `hawser` becomes this test's own.
    async fn apply(&mut self, mut object: Value) {
        let (kind, name) = (text(&object["kind"]), text(&object["metadata"]["name"]));
        self.terminal.save(&format!("manifests/{kind}-{name}.yaml"), &object.to_string());
        for field in ["ingressClassName", "gatewayClassName"] {
            if object["spec"][field] == "hawser" {
                object["spec"][field] = json!(self.world.name);
            }
        }
        self.supply_pods(&object).await;
        self.supply_certificates(&object).await;
        self.terminal.run("kubectl apply -f -", &object.to_string()).await.says(0, &[]);
        if let Some(gateways) = self.gateways.as_ref().filter(|_| kind == "Gateway") {
            let port = gateways.port(&name, 80).await;
            gateways.set_addresses(&name, &["192.0.2.80"]).await;
            self.terminal.lead_curl_to(port, port);
        }
    }

    async fn install(&self, values: &str) {
        let rendered = helm(&["install", "--dry-run=client"], values).await;
        rendered.says(0, &["NOTES:"]);
        let (manifests, notes) = rendered.out.split_once("\nNOTES:").unwrap();
        assert!(!notes.contains("have no effect"), "{values}\n{notes}");
        let manifests = manifests.split_once("\nMANIFEST:").unwrap().1;
        let objects: Vec<Value> = serde_saphyr::from_str_multiple(manifests).unwrap();
        let is_settings =
            |it: &&Value| it["kind"] == "ConfigMap" && it["metadata"]["name"] == "hawser";
        let mut settings = config_map("settings", &[]);
        settings["data"] = objects.iter().find(is_settings).unwrap()["data"].clone();
        self.world.apply(settings).await;
    }

    /// A command that fails is run again, since what it looks at may not have arrived yet.
    async fn run(&self, line: &str, shown: &[String]) {
        eventually(&format!("`{line}` prints {shown:#?}"), async || {
            let ran = self.terminal.run(line, "").await;
            let output = ran.out + &ran.error;
            let is_right =
                if shown.is_empty() { ran.code == 0 } else { page::has_lines(&output, shown) };
            is_right.then_some(()).ok_or(output)
        })
        .await
    }

    async fn supply_pods(&mut self, object: &Value) {
        for (name, port) in backends(object) {
            if self.pods.contains_key(&name) {
                continue;
            }
            let wanted = service_with(&name, json!({"ports": [{"port": port}]}));
            if self.world.read(wanted.clone()).await.is_none() {
                self.world.apply(wanted).await;
            }
            let pod = Pod::start(&name).await;
            let mut endpoints = slice(&name, [&pod]);
            endpoints["ports"][0]["name"] = json!("");
            self.world.apply(endpoints).await;
            self.pods.insert(name, pod);
        }
        let auth_url = &object["metadata"]["annotations"]["nginx.ingress.kubernetes.io/auth-url"];
        if let Some(url) = auth_url.as_str().map(|url| url.parse::<http::Uri>().unwrap()) {
            let pod = Pod::at("auth", unused_address(), url.port_u16().unwrap_or(80)).await;
            dns::publish(url.host().unwrap(), &[pod.ip]);
            self.pods.insert(url.host().unwrap().to_owned(), pod);
        }
    }

    async fn supply_certificates(&self, object: &Value) {
        for entry in items(&object["spec"]["tls"]) {
            let (name, host) = (text(&entry["secretName"]), text(&entry["hosts"][0]));
            let secret = tls_secret(&name, &AUTHORITY.issue(&host, &[&host]));
            if self.world.read(secret.clone()).await.is_none() {
                self.world.apply(secret).await;
            }
        }
    }
}

fn readme_ingress() -> Value {
    let Some(Example::Yaml(first)) = page::examples(&read("README.md")).into_iter().next() else {
        panic!("the README does not start with an Ingress");
    };
    serde_saphyr::from_str(&first).unwrap()
}

/// The Services that an Ingress or a route names, each with its port.
fn backends(object: &Value) -> Vec<(String, Value)> {
    let rules = || items(&object["spec"]["rules"]);
    let paths = rules().flat_map(|rule| items(&rule["http"]["paths"]));
    let of_ingress = paths
        .map(|path| &path["backend"]["service"])
        .map(|it| (text(&it["name"]), it["port"]["number"].clone()));
    let of_route = rules()
        .flat_map(|rule| items(&rule["backendRefs"]))
        .map(|it| (text(&it["name"]), it["port"].clone()));
    of_ingress.chain(of_route).collect()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}
