//! Gateway API in a test: the CRDs, a class with a Hawser of its own, and the way to a listener.
//!
//! No load balancer runs here. A test reaches a listener at the local port that the Gateway's
//! Service leads to.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::atomic::{AtomicU16, Ordering};

use kube::api::ListParams;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use crate::client::Request;
use crate::hawser::Launch;
use crate::wait::until_equal;
use crate::{Hawser, World, eventually};

pub const GROUP: &str = "gateway.networking.k8s.io";
pub const V1: &str = "gateway.networking.k8s.io/v1";
/// The release of the CRDs that the shared API server has.
pub const RELEASE: &str = "v1.7.0";

/// A controller's name and a range of ports that no other test has. The GatewayClass has the
/// world's name, and the Gateways' Services are in the world's namespace.
pub struct Gateways<'a> {
    pub world: &'a World,
    pub controller: String,
    /// The first of `--gateway-ports`, where the pool for HTTP starts.
    pub first_port: u16,
    pool_size: u16,
}

impl<'a> Gateways<'a> {
    /// In the shared cluster, with the CRDs and the class. A namespace gets five sockets of each pool.
    pub async fn new(world: &'a World) -> Self {
        Self::with_pool_size(world, 20).await
    }

    pub async fn with_pool_size(world: &'a World, pool_size: u16) -> Self {
        static CRDS: OnceCell<()> = OnceCell::const_new();
        CRDS.get_or_init(|| install_crds(world, RELEASE)).await;
        let gateways = Self::unprepared(world, pool_size);
        world.apply(gateways.class()).await;
        gateways
    }

    /// Installs nothing, for a test with a control plane of its own.
    pub fn unprepared(world: &'a World, pool_size: u16) -> Self {
        static NEXT: AtomicU16 = AtomicU16::new(1_100);
        let first_port = NEXT.fetch_add(pool_size * 5, Ordering::Relaxed);
        let ports = first_port..first_port + pool_size * 5;
        assert!(ports.end <= 20_000, "the tests have run out of ports for Gateways");
        // The shared API server listens here, and some tests use well-known ports.
        if [6443, 6445, 8000, 8080, 8443, 9000, 10254].iter().any(|port| ports.contains(port)) {
            return Self::unprepared(world, pool_size);
        }
        Self { world, controller: format!("hawser.test/{}", world.name), first_port, pool_size }
    }

    pub fn class(&self) -> Value {
        object("GatewayClass", &self.world.name, json!({"controllerName": self.controller}))
    }

    /// With Gateway API and status on. A second replica would listen on the same ports, so it needs
    /// a [`crate::network::Network`].
    pub fn launch(&self, flags: &[&str]) -> Launch {
        let last_port = self.first_port + self.pool_size * 5 - 1;
        let own = [
            "--enable-gateway-api",
            "--update-status=true",
            "--gateway-pod-selector=app=hawser",
            &format!("--gateway-controller-name={}", self.controller),
            &format!("--gateway-ports={}-{last_port}", self.first_port),
        ];
        self.world.launch(&own).flags(flags).env("POD_NAMESPACE", &self.world.name)
    }

    pub async fn hawser(&self, flags: &[&str]) -> Hawser {
        self.launch(flags).ready().await
    }

    /// A Gateway of this class, not yet applied.
    pub fn gateway(&self, name: &str, listeners: &[Value]) -> Value {
        object(
            "Gateway",
            name,
            json!({"gatewayClassName": self.world.name, "listeners": listeners}),
        )
    }

    /// The Service of a Gateway, which is given as `name` or as `namespace/name`.
    pub async fn find_service(&self, gateway: &str) -> Option<Value> {
        let key = match gateway.contains('/') {
            true => gateway.to_owned(),
            false => format!("{}/{gateway}", self.world.name),
        };
        let all = self.world.api("v1", "Service").list(&ListParams::default()).await.unwrap();
        let mut all = all.into_iter().map(|service| json!(service));
        let mut found =
            all.find(|it| it["metadata"]["annotations"]["hawser.dev/gateway"] == key)?;
        (found["apiVersion"], found["kind"]) = ("v1".into(), "Service".into());
        Some(found)
    }

    /// Waits for it.
    pub async fn service(&self, gateway: &str) -> Value {
        let find = async || self.find_service(gateway).await.ok_or(String::new());
        eventually(&format!("Gateway {gateway} has a Service"), find).await
    }

    /// Waits until the Service has this port, and returns the local port that it leads to.
    pub async fn port(&self, gateway: &str, port: u16) -> u16 {
        self.target(gateway, port, "TCP").await
    }

    pub async fn udp_port(&self, gateway: &str, port: u16) -> u16 {
        self.target(gateway, port, "UDP").await
    }

    async fn target(&self, gateway: &str, port: u16, protocol: &str) -> u16 {
        eventually(&format!("the Service of {gateway} has port {port}/{protocol}"), async || {
            let ports = &self.service(gateway).await["spec"]["ports"];
            let mut all = ports.as_array().into_iter().flatten();
            let found = all.find(|it| it["port"] == port && it["protocol"] == protocol);
            Ok(found.ok_or(ports.to_string())?["targetPort"].as_u64().unwrap() as u16)
        })
        .await
    }

    /// A request to the listener on `port`.
    pub async fn get(&self, gateway: &str, port: u16, url: &str) -> Request {
        let local = self.port(gateway, port).await;
        Request::new(SocketAddr::from((Ipv4Addr::LOCALHOST, local)), local, url)
    }

    /// Does what a cloud would. No addresses take the load balancer away.
    pub async fn set_addresses(&self, gateway: &str, addresses: &[&str]) {
        let entries = Vec::from_iter(addresses.iter().map(|ip| json!({"ip": ip})));
        let status = json!({"loadBalancer": {"ingress": entries}});
        self.world.set_status(self.service(gateway).await, status).await;
    }
}

pub fn object(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": V1, "kind": kind, "metadata": {"name": name}, "spec": spec})
}

/// It is named after both, as in `http-80`.
pub fn listener(protocol: &str, port: u16) -> Value {
    let name = format!("{}-{port}", protocol.to_lowercase());
    json!({"name": name, "protocol": protocol, "port": port})
}

/// Sends all of one host to port 80 of a Service.
pub fn http_route(name: &str, gateway: &str, host: &str, service: &str) -> Value {
    let rules = json!([{"backendRefs": [{"name": service, "port": 80}]}]);
    let spec = json!({"parentRefs": [{"name": gateway}], "hostnames": [host], "rules": rules});
    object("HTTPRoute", name, spec)
}

/// The condition of this type in a status, a listener's status or a parent's. It is null if absent.
pub fn condition<'a>(owner: &'a Value, kind: &str) -> &'a Value {
    let mut all = owner["conditions"].as_array().into_iter().flatten();
    all.find(|condition| condition["type"] == kind).unwrap_or(&Value::Null)
}

/// Waits until a condition is `wanted` for the object's present generation, and returns the
/// condition. `wanted` is written `True/Accepted`, and `place` points into the status, as `""`,
/// `/listeners/0` or `/parents/0` do.
pub async fn until_condition(
    world: &World,
    object: &Value,
    place: &str,
    kind: &str,
    wanted: &str,
) -> Value {
    eventually(
        &format!("{kind} of {}{place} is {wanted}", object["metadata"]["name"]),
        async || {
            let found = world.read(object.clone()).await.unwrap();
            let condition = condition(found["status"].pointer(place).unwrap_or(&Value::Null), kind);
            let text = |field: &str| condition[field].as_str().unwrap_or_default();
            let holds = format!("{}/{}", text("status"), text("reason")) == wanted
                && condition["observedGeneration"] == found["metadata"]["generation"];
            holds.then(|| condition.clone()).ok_or(found["status"].to_string())
        },
    )
    .await
}

/// Waits until the value at `place` in the object's status is `wanted`. An absent one is null.
pub async fn until_status(world: &World, object: &Value, place: &str, wanted: Value) {
    until_equal(&format!("status{place} of {}", object["metadata"]["name"]), wanted, async || {
        let found = world.read(object.clone()).await.unwrap();
        found["status"].pointer(place).cloned().unwrap_or_default()
    })
    .await
}

/// The standard CRDs of a release that `scripts/gateway-crds` has fetched.
pub fn crds(release: &str) -> Vec<Value> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../.tools/gateway-api").join(release);
    let files = std::fs::read_dir(folder).expect("the CRDs are missing; run `make test`");
    let read = |file: std::io::Result<std::fs::DirEntry>| {
        serde_saphyr::from_str(&std::fs::read_to_string(file.unwrap().path()).unwrap()).unwrap()
    };
    files.map(read).collect()
}

/// Returns once every kind can be listed.
pub async fn install_crds(world: &World, release: &str) {
    let all = crds(release);
    world.apply_all(all.clone()).await;
    for spec in all.iter().map(|crd| &crd["spec"]) {
        let mut versions = spec["versions"].as_array().unwrap().iter();
        let version = &versions.find(|version| version["served"] == true).unwrap()["name"];
        let kind = spec["names"]["kind"].as_str().unwrap();
        let api = world.api(&format!("{GROUP}/{}", version.as_str().unwrap()), kind);
        eventually(&format!("{kind} is served"), async || {
            api.list(&ListParams::default()).await.map_err(|error| error.to_string())
        })
        .await;
    }
}
