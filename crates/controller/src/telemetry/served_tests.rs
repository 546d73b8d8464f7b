use std::sync::Arc;

use hawser_haproxy::{Record, RouteValue};
use hawser_model::{
    Digest, Host, HostTable, Model, Origin, OriginKind, PathMatch, Route, Target, Touched, UrlPath,
};

use super::exposition::Exposition;
use super::served::Served;

const INGRESS: &str = r#"namespace="shop",ingress="site",service="",host="a.test""#;
const ROUTE: &str = r#"namespace="shop",kind="HTTPRoute",route="site",gateway="edge/front",service="",host="a.test""#;

fn port(number: u16) -> HostTable {
    HostTable::Gateway(Digest::of(&number))
}

/// Gives `a.test` in this table one route `shop/site` of this kind, or takes the host away.
fn set(served: &Served, table: HostTable, kind: Option<OriginKind>) {
    let (id, mut model) = (table.host("a.test".parse().unwrap()), Model::default());
    if let Some(kind) = kind {
        let gateway =
            (kind != OriginKind::Ingress).then(|| Arc::new("edge/front".parse().unwrap()));
        let route = Route {
            origin: Some(Origin { kind, name: "shop/site".parse().unwrap(), gateway }),
            label: UrlPath::root(),
            target: Target::Closed,
            https_only: false,
            policy: None,
        };
        let host = Host { routes: vec![(PathMatch::everything(), route)], ..Host::default() };
        model.hosts.insert(id.clone(), Arc::new(host));
    }
    served.follow(&model, &Touched { hosts: [id].into(), ..Touched::default() });
}

fn request(served: &Served, origin: &str, status: u16) {
    let value = format!("0|hawser-closed|-||shop/{origin}|a.test|/");
    let route = RouteValue::parse(&value);
    let mut record = Record::parse("request\r").unwrap();
    (record.route, record.status) = (route, Some(status));
    served.table().note(&record);
}

fn counts(served: &Served) -> Vec<String> {
    let mut out = Exposition(String::new());
    served.table().write(&mut out);
    let samples = out.0.lines().filter_map(|line| line.strip_prefix("hawser_requests_total{"));
    samples.map(str::to_owned).collect()
}

fn sample(labels: &str, status: &str, count: u32) -> String {
    format!("{labels},status=\"{status}\"}} {count}")
}

#[test]
fn a_route_that_replaces_an_ingress_of_its_name_never_counts_as_that_ingress() {
    let served = Served::new(true);
    set(&served, HostTable::Ingress, Some(OriginKind::Ingress));
    request(&served, "site", 200);
    request(&served, "site/HTTPRoute/edge/front", 200);
    assert_eq!(counts(&served), [sample(INGRESS, "200", 1)]);

    set(&served, HostTable::Ingress, Some(OriginKind::HttpRoute));
    for origin in ["site", "site/HTTPRoute/edge/front", "site/GRPCRoute/edge/front"] {
        request(&served, origin, 200);
    }
    assert_eq!(counts(&served), [sample(ROUTE, "200", 1)]);
    let table = served.table();
    assert!(table.orphans().is_empty());
    assert!(table.ingress_nginx_requests().all(|(_, requests)| requests.is_empty()));
}

#[test]
fn a_routes_series_lasts_while_any_port_has_it_and_then_frees_its_share() {
    let served = Served::new(false);
    served.limit_series(1);
    set(&served, HostTable::Ingress, Some(OriginKind::Ingress));
    set(&served, port(80), Some(OriginKind::HttpRoute));
    set(&served, port(443), Some(OriginKind::HttpRoute));
    request(&served, "site/HTTPRoute/edge/front", 200);
    request(&served, "site", 200);
    set(&served, port(80), None);
    assert_eq!(counts(&served), [sample(INGRESS, "2xx", 1), sample(ROUTE, "200", 1)]);

    set(&served, port(443), None);
    request(&served, "site", 200);
    assert_eq!(counts(&served), [sample(INGRESS, "2xx", 1), sample(INGRESS, "200", 1)]);
}
