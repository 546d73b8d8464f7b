use std::collections::BTreeSet;
use std::sync::Arc;

use hawser_model::SocketProtocol::{self, Http, Https, Tls, Udp};
use hawser_model::{QualifiedName, Socket};
use hawser_translate::gateway::{BalancerRequest, Port};
use k8s_openapi::api::core::v1::Service;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use super::config::{ServiceConfig, ServiceType};
use super::naming::Naming;
use super::plan::{Action, Plan, Planner};
use super::record::{Record, Records, owned_sockets};
use super::requests::{Gateway, Gateways};

/// Each pool has eight sockets, of which a namespace gets two. HTTP starts at 100, and HTTPS at 108.
struct Cluster {
    naming: Naming,
    config: ServiceConfig,
    gateways: Gateways,
    records: Records,
    recently_used: BTreeSet<Socket>,
}

fn key(gateway: &str) -> QualifiedName {
    gateway.parse().unwrap()
}

impl Cluster {
    fn new() -> Self {
        Self {
            naming: Naming {
                controller: "a.test/b".to_owned(),
                namespace: "hawser".parse().unwrap(),
            },
            config: ServiceConfig {
                pools: "100-139".parse().unwrap(),
                pod_selector: [("app".to_owned(), "hawser".to_owned())].into(),
                service_type: ServiceType::LoadBalancer,
                keeps_client_addresses: false,
                annotations: Default::default(),
                allowed_annotations: Vec::new(),
                allowed_labels: Vec::new(),
                max_per_namespace: None,
                infrastructure_services: false,
                http3: false,
            },
            gateways: Gateways::new(),
            records: Records::new(),
            recently_used: BTreeSet::new(),
        }
    }

    /// A Gateway is younger than those that were asked for before it.
    fn ask(&mut self, gateway: &str, ports: &[(u16, SocketProtocol)]) {
        let ports = ports.iter().map(|&(number, it)| (Port { number, is_udp: it == Udp }, it));
        let request = BalancerRequest {
            created: self.gateways.len() as i64,
            ports: ports.collect(),
            address: None,
            labels: Default::default(),
            annotations: Default::default(),
        };
        self.set(gateway, Some(request));
    }

    fn set(&mut self, gateway: &str, request: Option<BalancerRequest>) {
        self.gateways.insert(key(gateway), Arc::new(Gateway { uid: "uid".into(), request }));
    }

    fn plan(&self) -> Plan {
        let Self { naming, config, gateways, records, recently_used } = self;
        Planner { naming, config, gateways, recently_used }.plan(records)
    }

    /// Applies the plan, after which nothing may be left to apply.
    fn settle(&mut self) {
        for step in self.plan().steps {
            if let Action::Apply(mut manifest) = step.action {
                let second = self.records.keys().take_while(|it| **it != step.gateway).count();
                let created = jiff::Timestamp::from_second(second as i64).unwrap();
                manifest.service.metadata.creation_timestamp = Some(Time(created));
                self.store(&manifest.service);
            }
        }
        assert!(!self.plan().steps.iter().any(|step| matches!(step.action, Action::Apply(_))));
    }

    fn store(&mut self, service: &Service) {
        let record = Record::new(service, &self.naming, self.config.pools).unwrap();
        self.records.insert(record.gateway.clone(), Arc::new(record));
    }

    fn sockets(&self, gateway: &str) -> Vec<u16> {
        let owned = owned_sockets(&self.records).remove(&key(gateway)).unwrap_or_default();
        owned.values().map(|socket| socket.port).collect()
    }

    fn fault(&self, gateway: &str) -> String {
        self.plan().faults.remove(&key(gateway)).unwrap_or_default().concat()
    }
}

#[test]
fn a_port_gets_the_lowest_free_socket_and_keeps_it_while_its_protocol_is_the_same() {
    let mut cluster = Cluster::new();
    cluster.ask("a/web", &[(80, Http), (81, Http), (81, Udp)]);
    cluster.settle();
    assert_eq!(cluster.sockets("a/web"), [100, 101, 132]);
    cluster.ask("a/web", &[(80, Https), (81, Http)]);
    cluster.ask("b/web", &[(80, Http)]);
    cluster.settle();
    assert_eq!(cluster.sockets("a/web"), [108, 101]);
    assert_eq!(cluster.sockets("b/web"), [102], "100 was in use until this very round");
}

#[test]
fn an_https_port_that_cannot_get_a_socket_for_tls_keeps_its_own() {
    let mut cluster = Cluster::new();
    cluster.ask("a/web", &[(1, Tls), (2, Tls), (443, Https)]);
    cluster.settle();
    cluster.ask("a/web", &[(1, Tls), (2, Tls), (443, Tls)]);
    cluster.settle();
    assert_eq!(cluster.sockets("a/web"), [116, 117, 108]);
}

#[test]
fn a_socket_that_was_just_freed_is_the_last_choice() {
    let mut cluster = Cluster::new();
    cluster.recently_used = cluster.config.pools.sockets(Http).take(7).collect();
    cluster.ask("a/web", &[(80, Http), (81, Http)]);
    cluster.settle();
    assert_eq!(cluster.sockets("a/web"), [107, 100]);
}

#[test]
fn a_namespace_gets_only_its_share_and_can_still_move_a_port() {
    let mut cluster = Cluster::new();
    cluster.ask("a/web", &[(80, Http), (81, Http), (82, Http)]);
    cluster.ask("b/web", &[(80, Http)]);
    cluster.settle();
    assert_eq!([cluster.sockets("a/web"), cluster.sockets("b/web")], [vec![100, 101], vec![102]]);
    assert!(
        cluster.fault("a/web").contains("port 82 has no socket, as its namespace has its share")
    );
    cluster.ask("a/web", &[(80, Http), (82, Http)]);
    cluster.settle();
    assert_eq!((cluster.sockets("a/web"), cluster.fault("a/web")), (vec![100, 103], String::new()));
}

#[test]
fn an_empty_pool_is_a_fault_of_the_youngest_gateway() {
    let mut cluster = Cluster::new();
    for gateway in ["e/web", "d/web", "c/web", "b/web", "a/web"] {
        cluster.ask(gateway, &[(80, Http), (81, Http)]);
    }
    cluster.settle();
    assert!(cluster.fault("a/web").contains("--gateway-ports"));
    assert_eq!((cluster.records.len(), cluster.plan().faults.len()), (4, 1));
}

#[test]
fn the_limit_on_services_favours_older_gateways_and_takes_none_away() {
    let mut cluster = Cluster::new();
    cluster.config.max_per_namespace = Some(1);
    for gateway in ["a/older", "a/later", "b/web"] {
        cluster.ask(gateway, &[(80, Http)]);
    }
    cluster.settle();
    assert_eq!(Vec::from_iter(cluster.records.keys().cloned()), [key("a/older"), key("b/web")]);
    assert!(cluster.fault("a/later").contains("--gateway-max-balancers-per-namespace"));
    cluster.config.max_per_namespace = Some(0);
    assert!(cluster.plan().steps.is_empty() && cluster.fault("a/older").is_empty());
}

#[test]
fn of_two_services_with_one_socket_the_older_keeps_it_and_the_other_moves() {
    let mut cluster = Cluster::new();
    cluster.ask("a/older", &[(80, Http)]);
    cluster.ask("b/later", &[(80, Http)]);
    cluster.settle();
    let mut service = cluster.records[&key("b/later")].service.clone();
    service.spec.as_mut().unwrap().ports.as_mut().unwrap()[0].target_port =
        Some(IntOrString::Int(100));
    cluster.store(&service);
    assert_eq!([cluster.sockets("a/older"), cluster.sockets("b/later")], [vec![100], vec![]]);
    cluster.settle();
    assert_eq!([cluster.sockets("a/older"), cluster.sockets("b/later")], [[100], [101]]);
}

#[test]
fn a_service_is_left_alone_until_its_gateway_has_no_verdict() {
    let mut cluster = Cluster::new();
    cluster.ask("a/web", &[(80, Http)]);
    cluster.settle();
    cluster.ask("a/web", &[]);
    assert!(cluster.plan().steps.is_empty());
    cluster.set("a/web", None);
    assert!(cluster.plan().steps.is_empty());
    cluster.gateways.clear();
    assert!(matches!(cluster.plan().steps[0].action, Action::Retire(_)));
}

#[test]
fn a_copy_of_a_service_under_another_name_is_no_record() {
    let mut cluster = Cluster::new();
    cluster.ask("a/web", &[(80, Http)]);
    cluster.settle();
    let mut copy = cluster.records[&key("a/web")].service.clone();
    copy.metadata.name = Some("copy".to_owned());
    assert!(Record::new(&copy, &cluster.naming, cluster.config.pools).is_none());
}

#[test]
fn without_a_pod_selector_no_service_is_made_and_the_fault_names_the_flag() {
    let mut cluster = Cluster::new();
    cluster.config.pod_selector.clear();
    cluster.ask("a/web", &[(80, Http)]);
    assert!(cluster.plan().steps.is_empty());
    assert!(cluster.fault("a/web").contains("--gateway-pod-selector"));
}
