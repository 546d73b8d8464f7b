use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, SystemTime};

use futures::{StreamExt, stream};
use k8s_openapi::api::events::v1::Event;
use kube::api::{
    ApiResource, DeleteParams, DynamicObject, GroupVersionKind, ListParams, Patch, PatchParams,
};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Api, Client, Config};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::hawser::Launch;
use crate::objects::{self, Ingress};
use crate::{Hawser, Pod, eventually};

const CLUSTER_WIDE: [&str; 8] = [
    "CustomResourceDefinition",
    "GatewayClass",
    "ValidatingWebhookConfiguration",
    "Namespace",
    "Node",
    "IngressClass",
    "ClusterRole",
    "ClusterRoleBinding",
];

/// One test's corner of a cluster. Its namespace, ingress class and user all have the same name.
pub struct World {
    pub name: String,
    pub client: Client,
    pub kubeconfig: PathBuf,
    pub folder: TempDir,
}

impl World {
    pub async fn new() -> Self {
        let sandbox = std::env::var_os("SANDBOX")
            .expect("end-to-end tests run in a sandbox: use `make test`");
        Self::in_cluster(&Path::new(&sandbox).join("cluster/kubeconfig")).await
    }

    pub async fn in_cluster(kubeconfig: &Path) -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        let name = format!("w{}-{:03}", std::process::id(), NEXT.fetch_add(1, Ordering::Relaxed));
        let config = Config::from_custom_kubeconfig(
            Kubeconfig::read_from(kubeconfig).unwrap(),
            &KubeConfigOptions::default(),
        )
        .await;
        let client = Client::try_from(config.unwrap()).unwrap();
        let world = Self {
            name,
            client,
            kubeconfig: kubeconfig.to_owned(),
            folder: TempDir::new().unwrap(),
        };
        world
            .apply(
                json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": world.name}}),
            )
            .await;
        world
    }

    /// Another namespace in the same cluster.
    pub async fn neighbour(&self) -> Self {
        Self::in_cluster(&self.kubeconfig).await
    }

    pub fn ingress(&self, name: &str) -> Ingress {
        Ingress::new(name, &self.name)
    }

    /// A Service with one pod, which answers under the Service's name.
    pub async fn app(&self, name: &str) -> Pod {
        let pod = Pod::start(name).await;
        self.apply(objects::service(name)).await;
        self.apply(objects::slice(name, [&pod])).await;
        pod
    }

    /// A pod at the Service's own address, as kube-proxy would have it. It answers as `NAME-ip`.
    pub async fn at_cluster_ip(&self, service: &str, port: u16) -> Pod {
        let stored = self.read(objects::service(service)).await.unwrap();
        Pod::at(
            &format!("{service}-ip"),
            stored["spec"]["clusterIP"].as_str().unwrap().parse().unwrap(),
            port,
        )
        .await
    }

    /// Ready, with a ConfigMap `settings` that holds these.
    pub async fn hawser_with(&self, settings: &[(&str, &str)], flags: &[&str]) -> Hawser {
        self.apply(objects::config_map("settings", settings)).await;
        self.launch(&[&format!("--configmap={}/settings", self.name)]).flags(flags).ready().await
    }

    pub async fn apps<const N: usize>(&self, names: [&str; N]) -> Vec<Pod> {
        futures::future::join_all(names.map(|name| self.app(name))).await
    }

    /// Ready, for this world's class, with status off.
    pub async fn hawser(&self, flags: &[&str]) -> Hawser {
        self.launch(flags).ready().await
    }

    pub fn launch(&self, flags: &[&str]) -> Launch {
        Launch::new(&self.kubeconfig)
            .flags(&["--ingress-class", &self.name, "--update-status=false"])
            .flags(flags)
    }

    pub fn api(&self, api_version: &str, kind: &str) -> Api<DynamicObject> {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind));
        match CLUSTER_WIDE.contains(&kind) {
            true => Api::all_with(self.client.clone(), &resource),
            false => Api::namespaced_with(self.client.clone(), &self.name, &resource),
        }
    }

    fn locate(&self, object: &Value) -> (Api<DynamicObject>, String) {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        (
            self.api(&text(&object["apiVersion"]), &text(&object["kind"])),
            text(&object["metadata"]["name"]),
        )
    }

    pub async fn try_apply(&self, object: impl Into<Value>) -> kube::Result<Value> {
        let object = object.into();
        let (api, name) = self.locate(&object);
        Ok(json!(
            api.patch(&name, &PatchParams::apply("test").force(), &Patch::Apply(object)).await?
        ))
    }

    /// Creates or replaces, and returns what the server stored.
    pub async fn apply(&self, object: impl Into<Value>) -> Value {
        self.try_apply(object).await.unwrap()
    }

    pub async fn apply_all(&self, objects: impl IntoIterator<Item = Value>) {
        stream::iter(objects)
            .for_each_concurrent(8, async |object| drop(self.apply(object).await))
            .await;
    }

    /// Applies it, and lets its second pass: creation times are no finer than that.
    pub async fn apply_as_oldest(&self, object: impl Into<Value>) {
        self.apply(object).await;
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap();
        tokio::time::sleep(Duration::from_secs(now.as_secs() + 1) - now).await;
    }

    pub async fn read(&self, object: impl Into<Value>) -> Option<Value> {
        let (api, name) = self.locate(&object.into());
        api.get_opt(&name).await.unwrap().map(|found| json!(found))
    }

    pub async fn patch(&self, object: impl Into<Value>, patch: Value) {
        let (api, name) = self.locate(&object.into());
        api.patch(&name, &PatchParams::default(), &Patch::Merge(patch)).await.unwrap();
    }

    pub async fn set_status(&self, object: impl Into<Value>, status: Value) {
        let (api, name) = self.locate(&object.into());
        api.patch_status(&name, &PatchParams::default(), &Patch::Merge(json!({"status": status})))
            .await
            .unwrap();
    }

    /// Only the object's kind and name matter. Returns whether it existed.
    pub async fn delete(&self, object: impl Into<Value>) -> bool {
        let (api, name) = self.locate(&object.into());
        match api.delete(&name, &DeleteParams::default().grace_period(0)).await {
            Err(kube::Error::Api(status)) if status.code == 404 => false,
            outcome => outcome.map(|_| true).unwrap(),
        }
    }

    /// Hawser's Warning Events, each as `Reason: note`.
    pub async fn warnings(&self, ingress: &str) -> Vec<String> {
        let events = Api::<Event>::namespaced(self.client.clone(), &self.name);
        // The API server has Warnings of its own, and a Service may have the Ingress's name.
        let ours = ListParams::default().fields(&format!(
            "regarding.name={ingress},type=Warning,reportingController=hawser.dev/ingress-controller"
        ));
        let events = events.list(&ours).await.unwrap().items.into_iter();
        events.map(|event| format!("{}: {}", event.reason.unwrap(), event.note.unwrap())).collect()
    }

    /// Waits for a Warning Event on the Ingress, or the ConfigMap, that holds all these words.
    pub async fn warned(&self, ingress: &str, words: &[&str]) {
        eventually(&format!("Ingress {ingress} is warned of {words:?}"), async || {
            let all = self.warnings(ingress).await;
            all.iter()
                .any(|note| words.iter().all(|word| note.contains(word)))
                .then_some(())
                .ok_or(format!("{all:#?}"))
        })
        .await
    }

    /// Sets the rights of this world's user. `role` is `Role` or `ClusterRole`.
    pub async fn grant(&self, role: &str, rules: Vec<Value>) {
        let (version, metadata) = ("rbac.authorization.k8s.io/v1", json!({"name": self.name}));
        self.apply(
            json!({"apiVersion": version, "kind": role, "metadata": metadata, "rules": rules}),
        )
        .await;
        self.apply(json!({
            "apiVersion": version, "kind": format!("{role}Binding"), "metadata": metadata,
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": role, "name": self.name},
            "subjects": [{"kind": "User", "name": self.name}],
        }))
        .await;
    }

    /// A `--kubeconfig` flag for this world's user, who has only what [`World::grant`] gave.
    pub fn as_user(&self) -> String {
        let admin = std::fs::read_to_string(&self.kubeconfig).unwrap();
        let path = self.folder.path().join("user");
        std::fs::write(
            &path,
            admin.replace("user: {token", &format!("user: {{as: {}, token", self.name)),
        )
        .unwrap();
        format!("--kubeconfig={}", path.display())
    }
}
