//! The chart, installed in a site's namespace.

use std::time::{Duration, Instant};

use hawser_e2e::eventually;
use hawser_e2e::wait::patience;
use serde_json::{Value, json};

use super::site::BALANCER_CLASS;
use super::{Pods, Site, image, image_in, run, setting};

pub const CHART: &str = "charts/hawser";

/// What Hawser may take to stop, beyond its grace period.
const PROMPT: Duration = Duration::from_secs(10);
/// Generous to a busy kubelet, and well below the 240 s of a drain that hangs.
const UNINSTALLED: Duration = Duration::from_secs(150);

pub struct Release<'a> {
    pub pods: Pods,
    site: &'a Site,
    helm: &'static str,
    name: &'static str,
    values: Vec<String>,
}

impl<'a> Release<'a> {
    /// `helm` is the program. A `name` that holds "hawser" is also the name of the objects.
    pub fn new(site: &'a Site, helm: &'static str, name: &'static str) -> Self {
        let (repository, tag) = image();
        Self::without_image(site, helm, name)
            .controller(json!({"image": {"repository": repository, "tag": tag}}))
    }

    /// With only the values that let the scenarios share a cluster.
    pub fn without_image(site: &'a Site, helm: &'static str, name: &'static str) -> Self {
        let pods = Pods::follow(&site.world.client, &site.world.name, name);
        Self { pods, site, helm, name, values: Vec::new() }.controller(json!({
            "ingressClassResource": {"name": site.world.name},
            "service": {"loadBalancerClass": BALANCER_CLASS},
            // Otherwise each write would wait for every scenario's webhook.
            "admissionWebhooks": {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": site.world.name}}},
            // All the scenarios must fit on one small node.
            "resources": {"requests": {"cpu": "10m"}},
        }))
    }

    pub fn values_file(mut self, path: &str) -> Self {
        self.values.insert(0, path.to_owned());
        self
    }

    pub fn values(mut self, values: Value) -> Self {
        self.values.push(self.site.file(&values.to_string()));
        self
    }

    pub fn controller(self, values: Value) -> Self {
        self.values(json!({"controller": values}))
    }

    /// Keeps steady load out of the log, all of which the test reads.
    pub fn without_access_log(self) -> Self {
        self.controller(json!({"extraArgs": {"access-log": false}}))
    }

    pub async fn install(self) -> Self {
        self.install_from(CHART).await
    }

    /// `--wait` waits for a load balancer's address too, so this plays the cloud meanwhile.
    pub async fn install_from(self, chart: &str) -> Self {
        let cloud = self.site.play_cloud(&self.site.world.name, self.name);
        tokio::join!(self.apply("install", chart, ""), cloud);
        self
    }

    /// The last release's chart and image. A later upgrade is to today's.
    pub async fn install_released(self) -> Self {
        let (chart, (repository, tag)) = (setting("RELEASED_CHART"), image_in("RELEASED_IMAGE"));
        let image =
            format!("--set controller.image.repository={repository},controller.image.tag={tag}");
        let cloud = self.site.play_cloud(&self.site.world.name, self.name);
        tokio::join!(self.apply("install", &chart, &image), cloud);
        self
    }

    pub async fn install_without_balancer(self) -> Self {
        self.apply("install", CHART, "").await;
        self
    }

    /// To another version of the chart, and with other pod labels.
    pub async fn upgrade(&self) {
        let folder = self.site.world.folder.path().display();
        let versions = "--version 99.0.0 --app-version 99.0.0";
        run(&format!("{} package {CHART} {versions} --destination {folder}", self.helm)).await;
        let chart = format!("{folder}/hawser-99.0.0.tgz");
        self.apply("upgrade", &chart, "--set controller.podLabels.track=next").await;
    }

    /// Upgrades with these values on top of the earlier ones.
    pub async fn change(&mut self, controller: Value) {
        self.values.push(self.site.file(&json!({"controller": controller}).to_string()));
        self.apply("upgrade", CHART, "").await;
    }

    /// Waits until the API server trusts the webhook's certificate, and gives that certificate.
    pub async fn webhook_certificate(&self) -> String {
        let name = format!("{}-admission.{}", self.name, self.site.world.name);
        let read = async |kind: &str, path: &str| {
            self.site.kubectl(&format!("get {kind} {name} -o jsonpath={{{path}}}")).await
        };
        eventually("the caBundle is the Secret's", async || {
            let held = read("secret", r".data.ca\.crt").await;
            let bundle = ".webhooks[0].clientConfig.caBundle";
            let trusted = read("validatingwebhookconfiguration", bundle).await;
            (!held.is_empty() && held == trusted).then_some(held).ok_or(trusted)
        })
        .await
    }

    /// The commands in Helm's notes that start with these words.
    pub async fn commands_in_notes(&self, start: &str) -> Vec<String> {
        let notes =
            run(&format!("{} get notes {} -n {}", self.helm, self.name, self.site.world.name))
                .await;
        let lines = notes.lines().map(str::trim).filter(|line| line.starts_with(start));
        let commands = Vec::from_iter(lines.map(str::to_owned));
        assert!(!commands.is_empty(), "no {start} in:\n{notes}");
        commands
    }

    pub async fn rollback(&self) {
        self.helm("rollback", "1").await;
    }

    pub async fn uninstall(self, grace_period: u64) {
        let (pods, started) = (self.pods.list().await, Instant::now());
        self.helm("uninstall", "").await;
        self.pods.until_none().await;
        let took = started.elapsed();
        println!("{} was uninstalled in {took:.1?}", self.name);
        assert!(took < UNINSTALLED, "uninstalling took {took:?}");
        for pod in pods {
            let took = self.pods.time_to_stop(&pod).await;
            assert!(took < Duration::from_secs(grace_period) + PROMPT, "stopping took {took:?}");
        }
    }

    /// Waits for the pods, however long they take.
    pub async fn uninstall_untimed(self) {
        self.helm("uninstall", "").await;
        self.pods.until_none().await;
    }

    /// Uninstalls without waiting for the pods.
    pub async fn discard(self) {
        run(&format!("{} uninstall {} -n {}", self.helm, self.name, self.site.world.name)).await;
    }

    async fn apply(&self, verb: &str, chart: &str, flags: &str) {
        self.helm(verb, &format!("{chart} --values {} {flags}", self.values.join(","))).await;
    }

    async fn helm(&self, verb: &str, rest: &str) {
        let Self { helm, name, .. } = self;
        let (namespace, seconds) = (&self.site.world.name, patience().as_secs());
        run(&format!("{helm} {verb} {name} {rest} -n {namespace} --wait --timeout {seconds}s"))
            .await;
    }
}
