//! A namespace with a real application, its Ingress, and a watch on that Ingress's status.

use std::fs;
use std::net::{IpAddr, SocketAddr};
use std::sync::atomic::{AtomicU8, Ordering};

use hawser_e2e::certificates::Pair;
use hawser_e2e::client::Request;
use hawser_e2e::gateway::{Gateways, RELEASE, install_crds};
use hawser_e2e::objects::Ingress;
use hawser_e2e::status_watch::StatusWatch;
use hawser_e2e::wait::until_equal;
use hawser_e2e::{World, eventually, objects};
use k8s_openapi::api::core::v1::Service;
use kube::Api;
use kube::api::{Patch, PatchParams};
use serde_json::json;
use tokio::sync::OnceCell;

use super::endpoints::Endpoints;
use super::{run, setting};

/// No cloud acts on a Service of this class.
pub const BALANCER_CLASS: &str = "hawser.dev/test";

pub struct Site {
    pub world: World,
    pub status: StatusWatch,
    /// What [`Site::play_cloud`] hands out. No traffic goes there.
    pub address: String,
}

/// A request for each of the application's two hosts.
pub fn visits(http: SocketAddr, https_port: u16) -> [Request; 2] {
    ["http://shop.test/", "https://secure.test/"].map(|url| Request::new(http, https_port, url))
}

pub async fn expect_served(visits: &[Request; 2]) {
    visits[0].until("v1").await;
    assert_eq!(visits[1].chain_after("v1").await, ["shop"]);
}

impl Site {
    /// Its namespace enforces the restricted Pod Security level. Its class has the same name.
    pub async fn new() -> Self {
        static NEXT: AtomicU8 = AtomicU8::new(1);
        let world = World::in_cluster(setting("KUBECONFIG").as_ref()).await;
        let status = StatusWatch::start(&world, "shop").await;
        let address = format!("192.0.2.{}", NEXT.fetch_add(1, Ordering::Relaxed));
        let site = Self { world, status, address };
        site.enforce("restricted").await;

        let application =
            include_str!("application.yaml").replace("APP_IMAGE", &setting("APP_IMAGE"));
        site.kubectl(&format!("apply -f {}", site.file(&application))).await;
        site.world.apply(objects::tls_secret("shop", &Pair::new("shop", &["secure.test"]))).await;
        site.route(&site.world.name).await;
        site.until_the_application_is_ready().await;
        site
    }

    /// A replica of Hawser that starts afterwards lists the endpoint before it is ready, so it gives no 503.
    async fn until_the_application_is_ready(&self) {
        let endpoints = Endpoints::of(&self.world, "shop");
        until_equal("the number of the application's ready endpoints", 1, async || {
            endpoints.ready().await.len()
        })
        .await;
    }

    /// Two Ingresses, since a `tls` section sends all the hosts of its own to HTTPS.
    pub async fn route(&self, class: &str) {
        self.world.apply(Ingress::new("shop", class).prefix("shop.test/", "shop")).await;
        let secure = Ingress::new("secure", class).prefix("secure.test/", "shop");
        self.world.apply(secure.tls("secure.test", "shop")).await;
    }

    /// Installs the CRDs. The class has the site's name, and is the caller's to make.
    pub async fn gateways(&self) -> Gateways<'_> {
        static CRDS: OnceCell<()> = OnceCell::const_new();
        CRDS.get_or_init(|| install_crds(&self.world, RELEASE)).await;
        Gateways::unprepared(&self.world, 1)
    }

    pub async fn enforce(&self, level: &str) {
        let label = format!("pod-security.kubernetes.io/enforce={level}");
        self.kubectl(&format!("label --overwrite namespace {} {label}", self.world.name)).await;
    }

    pub async fn kubectl(&self, line: &str) -> String {
        run(&format!("kubectl --namespace {} {line}", self.world.name)).await
    }

    /// The path of a new file with this text.
    pub fn file(&self, text: &str) -> String {
        let path = self.world.folder.path().join(format!("{}.yaml", fastrand::u64(..)));
        fs::write(&path, text).unwrap();
        path.display().to_string()
    }

    /// Gives a LoadBalancer Service its address, as soon as it exists.
    pub async fn play_cloud(&self, namespace: &str, service: &str) {
        let services = Api::<Service>::namespaced(self.world.client.clone(), namespace);
        let status = json!({"status": {"loadBalancer": {"ingress": [{"ip": self.address}]}}});
        eventually(&format!("Service {service} exists"), async || {
            let (params, patch) = (PatchParams::default(), Patch::Merge(&status));
            services.patch_status(service, &params, &patch).await.map_err(|e| e.to_string())
        })
        .await;
    }

    pub async fn cluster_ip(&self, namespace: &str, service: &str) -> IpAddr {
        let services = Api::<Service>::namespaced(self.world.client.clone(), namespace);
        services.get(service).await.unwrap().spec.unwrap().cluster_ip.unwrap().parse().unwrap()
    }

    /// Visits by way of a Service's cluster IP, and so of kube-proxy.
    pub async fn through(&self, namespace: &str, service: &str) -> [Request; 2] {
        visits(SocketAddr::new(self.cluster_ip(namespace, service).await, 80), 443)
    }

    /// Waits for traffic through a Service of this namespace, and for the published address.
    pub async fn served_by(&self, service: &str) -> [Request; 2] {
        let visits = self.through(&self.world.name, service).await;
        expect_served(&visits).await;
        self.status.until(&self.address).await;
        visits
    }

    pub async fn assert_address_never_changed(&self) {
        assert_eq!(self.status.history(&self.world).await, [self.address.as_str()]);
    }

    /// A test that fails does not get here, and leaves its namespace to be looked at.
    pub async fn remove(self) {
        run(&format!("kubectl delete namespace {} --wait=false", self.world.name)).await;
    }
}
