//! The routes under test, and the application behind them.

use std::net::{IpAddr, Ipv4Addr};
use std::process::Child;
use std::time::{Duration, Instant};

use hawser_e2e::World;
use hawser_e2e::certificates::Pair;
use hawser_e2e::objects::{Ingress, service_with, slice_at, tls_secret};
use serde_json::{Value, json};

use crate::subject::{Subject, haproxy};

/// A subject that is slow gets fewer changes, and not more time.
pub const TIME_BOX: Duration = Duration::from_secs(40);
/// Services for the Ingresses that the benchmark adds.
pub const SPARES: usize = 200;
/// So many routes are in the namespace where changes are made. The others are spread over the rest.
const FIRST: usize = 10;
const NAMESPACES: usize = 100;

pub struct Fleet {
    pub world: World,
    pub routes: usize,
    _application: Child,
}

/// The application answers with the address that it was reached at. Each set has two.
pub fn pods(set: usize) -> [IpAddr; 2] {
    [1, 2].map(|last| Ipv4Addr::new(10, 250, set as u8, last).into())
}

pub fn service(name: &str) -> Value {
    service_with(
        name,
        json!({"clusterIP": "None", "ports": [{"name": "http", "port": 80, "targetPort": 8080}]}),
    )
}

/// Traefik's Gateway provider leaves out an endpoint that does not say that it is ready.
pub fn ready_slice(name: &str) -> Value {
    let mut slice = slice_at(name, pods(0));
    for endpoint in slice["endpoints"].as_array_mut().unwrap() {
        endpoint["conditions"] = json!({"ready": true});
    }
    slice
}

impl Fleet {
    pub async fn create(routes: usize) -> Self {
        Self::of(routes, Self::route).await
    }

    /// `route` gives the objects of the route with this number.
    pub async fn of(routes: usize, route: fn(&Self, usize) -> Vec<Value>) -> Self {
        let world = World::new().await;
        let application = "frontend app\n bind :8080\n http-request return status 200 content-type text/plain lf-string %[dst]\n";
        let fleet = Self {
            _application: haproxy(&world, "application", "nbthread 1", application),
            world,
            routes,
        };
        eprintln!("creating {routes} routes");
        let mut tenants = Vec::new();
        for _ in 1..NAMESPACES {
            tenants.push(fleet.world.neighbour().await);
        }
        for (at, tenant) in tenants.iter().enumerate() {
            let numbers = (FIRST..routes).filter(|n| n % tenants.len() == at);
            tenant.apply_all(numbers.flat_map(|n| route(&fleet, n))).await;
        }
        let spares = (routes..routes + SPARES).map(|n| format!("r{n}"));
        fleet.world.apply_all(spares.flat_map(|name| [service(&name), ready_slice(&name)])).await;
        fleet.world.apply_all((0..FIRST).flat_map(|n| route(&fleet, n))).await;
        fleet
    }

    pub fn ingress(&self, name: &str, service: &str) -> Ingress {
        self.world.ingress(name).prefix(&format!("{name}.test/"), service)
    }

    fn route(&self, n: usize) -> Vec<Value> {
        let name = format!("r{n}");
        let (ingress, mut objects) =
            (self.ingress(&name, &name), vec![service(&name), slice_at(&name, pods(0))]);
        match n.is_multiple_of(10) {
            true => objects
                .extend([certificate(&name), ingress.tls(&format!("{name}.test"), &name).into()]),
            false => objects.push(ingress.into()),
        }
        objects
    }

    /// Ten changes of every kind, which leave nothing behind. `r1.test` stays served throughout.
    pub async fn round(&self, subject: &Subject, round: usize) {
        let (world, name) = (&self.world, format!("c{round}"));
        let ingress = || self.ingress(&name, &name).tls(&format!("{name}.test"), &name);
        let annotated = ingress().annotated_with(&[
            ("rewrite-target", &format!("/{round}")),
            ("whitelist-source-range", "127.0.0.1"),
            ("configuration-snippet", "add_header A $uri;"),
        ]);
        for object in [
            service(&name),
            slice_at(&name, pods(0)),
            certificate(&name),
            ingress().into(),
            slice_at("r1", pods(1 + round % 200)),
            annotated.into(),
        ] {
            world.apply(object).await;
        }
        subject.get(&format!("https://{name}.test/")).until("200").await;
        for object in [ingress().into(), certificate(&name), service(&name), slice_at(&name, [])] {
            world.delete(object).await;
        }
    }

    /// Returns how many changes it made.
    pub async fn churn(&self, subject: &Subject) -> usize {
        let started = Instant::now();
        for round in 0..100 {
            if started.elapsed() > TIME_BOX {
                return 10 * round;
            }
            self.round(subject, round).await;
        }
        1000
    }
}

pub fn certificate(name: &str) -> Value {
    tls_secret(name, &Pair::new(name, &[&format!("{name}.test")]))
}
