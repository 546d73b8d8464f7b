//! Election, status and the decision at shutdown, with several real processes.

mod addresses;
mod clearing;
mod election;

use hawser_e2e::hawser::Launch;
use hawser_e2e::objects::{service_with, slice_at};
use hawser_e2e::status_watch::StatusWatch;
use hawser_e2e::{Hawser, World, eventually};
use serde_json::{Value, json};

const ADDRESS: &str = "192.0.2.80";

/// An Ingress `a` under watch, and a Service `lb` that has [`ADDRESS`].
struct Site {
    world: World,
    status: StatusWatch,
}

fn balancer() -> Value {
    service_with(
        "lb",
        json!({"type": "LoadBalancer", "allocateLoadBalancerNodePorts": false, "ports": [{"port": 80}]}),
    )
}

fn entries(addresses: &[&str]) -> Value {
    let entry = |address: &&str| match address.parse::<std::net::IpAddr>() {
        Ok(_) => json!({"ip": address}),
        Err(_) => json!({"hostname": address}),
    };
    json!({"loadBalancer": {"ingress": addresses.iter().map(entry).collect::<Vec<_>>()}})
}

impl Site {
    async fn new() -> Self {
        let world = World::new().await;
        world.app("web").await;
        world.apply(balancer()).await;
        world.set_status(balancer(), entries(&[ADDRESS])).await;
        world.apply(world.ingress("a").prefix("a.test/", "web")).await;
        Self { status: StatusWatch::start(&world, "a").await, world }
    }

    /// With status on and no pod variables.
    fn outsider(&self, flags: &[&str]) -> Launch {
        let publish = format!("--publish-service={}/lb", self.world.name);
        self.world.launch(&["--update-status=true", &publish]).flags(flags)
    }

    fn replica(&self, pod: &str, flags: &[&str]) -> Launch {
        self.outsider(flags).env("POD_NAME", pod).env("POD_NAMESPACE", &self.world.name)
    }

    fn lease(&self) -> Value {
        let name = format!("hawser-{}-leader", self.world.name);
        json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": name}})
    }

    async fn holder(&self) -> String {
        let lease = self.world.read(self.lease()).await.unwrap_or_default();
        lease["spec"]["holderIdentity"].as_str().unwrap_or_default().to_owned()
    }

    /// Each is a pod's name and `ready`, `starting` or `terminating`.
    async fn list_endpoints(&self, pods: &[(&str, &str)]) {
        let endpoint = |(number, (pod, state)): (usize, &(&str, &str))| {
            json!({
                "addresses": [format!("10.245.0.{}", number + 1)],
                "targetRef": {"kind": "Pod", "namespace": self.world.name, "name": pod},
                "conditions": {"ready": *state == "ready", "terminating": *state == "terminating"},
            })
        };
        let mut slice = slice_at("lb", []);
        slice["endpoints"] = pods.iter().enumerate().map(endpoint).collect();
        self.world.apply(slice).await;
    }

    async fn was_never_blank(&self) {
        assert_eq!(self.status.history(&self.world).await, [ADDRESS]);
    }

    /// A new route is served, whatever the election is doing.
    async fn changes_flow(&self, hawser: &Hawser) {
        let name = format!("n{}", fastrand::u32(..));
        self.world.apply(self.world.ingress(&name).prefix(&format!("{name}.test/"), "web")).await;
        hawser.get(&format!("http://{name}.test/")).until("web").await;
    }
}

/// Waits until exactly one of them leads, and says which.
async fn leader(replicas: &[&Hawser]) -> usize {
    eventually("exactly one replica leads", async || {
        let leads =
            futures::future::join_all(replicas.iter().map(|one| one.metric("hawser_leader"))).await;
        let position = leads.iter().position(|leads| *leads == 1.0);
        position.filter(|_| leads.iter().sum::<f64>() == 1.0).ok_or(format!("{leads:?}"))
    })
    .await
}
