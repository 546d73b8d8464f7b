//! The series of hosts, routes and backends. They follow the model, so an unknown host adds none and
//! a deleted object loses its own.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hawser_haproxy::{ProxyError, Record, RouteValue};
use hawser_model::{
    BackendId, Certificate, CertificateId, GatewayPort, Host, HostId, HostTable, Model,
    QualifiedName, Route, Settings, Socket, Touched,
};

use super::access_log::CLIENT_CLOSED_REQUEST;
use super::exposition::{Exposition, Histogram, MILLISECONDS, labels};
use super::ingress_nginx_requests::{Requests, SERIES};
use super::listener_certificates::ListenerCertificates;
use super::series_limit::{MAX_PER_ROUTE, Shares, Status, weight};

pub struct Served {
    /// The sync loop leaves changes here, so that it never waits for a scrape.
    pending: Mutex<Pending>,
    table: Mutex<Table>,
}

/// Changes to the model that the table has yet to take in. `None` means that the item is gone.
#[derive(Default)]
struct Pending {
    settings: Option<Arc<Settings>>,
    hosts: BTreeMap<HostId, Option<Arc<Host>>>,
    backends: BTreeMap<BackendId, Option<usize>>,
    certificates: BTreeMap<CertificateId, Option<Arc<Certificate>>>,
    sockets: BTreeMap<Socket, Option<Arc<GatewayPort>>>,
}

#[derive(Default)]
pub struct Table {
    pub settings: Arc<Settings>,
    hosts: HashMap<Box<str>, HostSeries>,
    endpoints: BTreeMap<BackendId, usize>,
    certificates: BTreeMap<CertificateId, Arc<Certificate>>,
    listener_certificates: ListenerCertificates,
    with_ingress_nginx: bool,
    namespaces: HashMap<Box<str>, NamespaceSeries>,
    /// The two sets of metrics have shares of their own, since ingress-nginx's would use up both.
    status_shares: Shares,
    ingress_nginx_shares: Shares,
    /// A buffer for a route's key, so that counting a request allocates nothing.
    key: String,
}

/// The hosts of one name. A record does not say which table it came through, and a route that is
/// on two ports of a Gateway has one series for both.
#[derive(Default)]
struct HostSeries {
    /// Most names are in one table, for which a map would be far larger.
    tables: Vec<(HostTable, Arc<Host>)>,
    /// The key is `NAMESPACE|NAME|SERVICE|PATH`, and then `|KIND|GATEWAY` for Gateway API.
    routes: BTreeMap<Box<str>, Box<RouteSeries>>,
}

#[derive(Default)]
struct RouteSeries {
    totals: Totals,
    ingress_nginx: Vec<Requests>,
}

#[derive(Default)]
struct NamespaceSeries {
    /// How many of its routes have series.
    routes: usize,
    /// The requests for which its share of ingress-nginx's series had no room.
    overflow: Vec<Requests>,
}

#[derive(Clone, Default)]
struct Totals {
    statuses: Vec<(Status, u64)>,
    errors: Vec<(ProxyError, u64)>,
    duration: Histogram,
    received: u64,
    sent: u64,
}

impl Served {
    pub fn new(with_ingress_nginx: bool) -> Self {
        Self {
            pending: Mutex::default(),
            table: Mutex::new(Table { with_ingress_nginx, ..Table::default() }),
        }
    }

    pub fn limit_series(&self, per_namespace: usize) {
        let mut table = self.table();
        table.status_shares.per_namespace = per_namespace;
        table.ingress_nginx_shares.per_namespace = per_namespace;
    }

    pub fn follow(&self, model: &Model, touched: &Touched) {
        let mut pending = self.pending.lock().unwrap_or_else(PoisonError::into_inner);
        pending.settings = Some(model.settings.clone());
        pending.hosts.extend(
            touched.hosts.iter().map(|name| (name.clone(), model.hosts.get(name).cloned())),
        );
        pending.backends.extend(
            touched.backends.iter().map(|id| {
                (id.clone(), model.backends.get(id).map(|backend| backend.servers().len()))
            }),
        );
        pending.certificates.extend(
            touched.certificates.iter().map(|id| (id.clone(), model.certificates.get(id).cloned())),
        );
        pending.sockets.extend(
            touched.sockets.iter().map(|it| (*it, model.listeners.gateways.get(it).cloned())),
        );
        if let Ok(mut table) = self.table.try_lock() {
            table.apply(std::mem::take(&mut pending));
        }
    }

    pub fn table(&self) -> MutexGuard<'_, Table> {
        let mut table = self.table.lock().unwrap_or_else(PoisonError::into_inner);
        let pending =
            std::mem::take(&mut *self.pending.lock().unwrap_or_else(PoisonError::into_inner));
        table.apply(pending);
        table
    }
}

fn route_of<'a>(host: &'a str, key: &'a str) -> RouteValue<'a> {
    let mut fields = key.split('|');
    let [namespace, name, service, path, kind, gateway] =
        [(); 6].map(|()| fields.next().unwrap_or_default());
    RouteValue { namespace, name, service, path, kind, gateway, host, ..RouteValue::default() }
}

/// A route of Gateway API has no label `ingress`, so that no query takes it for one.
fn route_labels(route: &RouteValue) -> String {
    let RouteValue { namespace, name, kind, gateway, service, host, .. } = *route;
    let origin: &[_] = match gateway {
        "" => &[("ingress", name)],
        _ => &[("kind", kind), ("route", name), ("gateway", gateway)],
    };
    labels([&[("namespace", namespace)], origin, &[("service", service), ("host", host)]].concat())
}

impl HostSeries {
    fn all_routes(&self) -> impl Iterator<Item = &Route> {
        self.tables.iter().flat_map(|(_, host)| host.all_routes())
    }

    fn on_ingress_ports(&self) -> Option<&Host> {
        self.tables.iter().find(|(table, _)| *table == HostTable::Ingress).map(|(_, host)| &**host)
    }

    /// Replaces one table's host, and returns the series of the routes that no table has any more.
    fn replace(
        &mut self,
        table: HostTable,
        host: Option<Arc<Host>>,
    ) -> Vec<(Box<str>, Box<RouteSeries>)> {
        let position = self.tables.iter().position(|(other, _)| *other == table);
        let before = position.map(|at| self.tables.swap_remove(at).1);
        if let Some(host) = host {
            self.tables.reserve_exact(1);
            self.tables.push((table, host));
        }
        let Some(before) = before.filter(|_| !self.routes.is_empty()) else { return Vec::new() };
        let mut gone = HashSet::<_>::from_iter(before.all_routes().map(RouteValue::series_of));
        // The new host is the last, and mostly has them all, which spares the other tables.
        for route in self.tables.iter().rev().flat_map(|(_, host)| host.all_routes()) {
            gone.remove(&RouteValue::series_of(route));
            if gone.is_empty() {
                break;
            }
        }
        gone.iter().filter_map(|key| self.routes.remove_entry(key.as_str())).collect()
    }
}

fn count<K: PartialEq>(counts: &mut Vec<(K, u64)>, key: K, more: u64) {
    match counts.iter_mut().find(|(other, _)| *other == key) {
        Some((_, count)) => *count += more,
        None => counts.push((key, more)),
    }
}

impl Table {
    fn apply(&mut self, pending: Pending) {
        self.settings = pending.settings.unwrap_or(self.settings.clone());
        for (HostId { table, name }, host) in pending.hosts {
            let series = self.hosts.entry(name.as_str().into()).or_default();
            let gone = series.replace(table, host);
            if series.tables.is_empty() {
                self.hosts.remove(name.as_str());
            }
            gone.iter().for_each(|(key, series)| self.release(name.as_str(), key, series));
        }
        for (socket, port) in pending.sockets {
            self.listener_certificates.set(socket, port);
        }
        for (id, servers) in pending.backends {
            match servers {
                Some(servers) => self.endpoints.insert(id, servers),
                None => self.endpoints.remove(&id),
            };
        }
        for (id, certificate) in pending.certificates {
            match certificate {
                Some(certificate) => self.certificates.insert(id, certificate),
                None => self.certificates.remove(&id),
            };
        }
    }

    /// Returns a deleted route's series to its namespace's shares.
    fn release(&mut self, host: &str, key: &str, series: &RouteSeries) {
        let (namespace, weight) = (route_of(host, key).namespace, weight(host.len() + key.len()));
        let statuses = series.totals.statuses.iter();
        let exact = statuses.filter(|(status, _)| matches!(status, Status::Exact(_))).count();
        self.status_shares.give_back(namespace, exact * weight);
        self.ingress_nginx_shares
            .give_back(namespace, series.ingress_nginx.len() * SERIES * weight);
        let Some(remaining) = self.namespaces.get_mut(namespace) else { return };
        remaining.routes = remaining.routes.saturating_sub(1);
        if remaining.routes == 0 {
            self.namespaces.remove(namespace);
            self.status_shares.forget(namespace);
            self.ingress_nginx_shares.forget(namespace);
        }
    }

    /// Counts a request, unless it matched no route that still exists.
    pub fn note(&mut self, record: &Record) {
        if record.route.name.is_empty() {
            return;
        }
        let Some(host) = self.hosts.get_mut(record.route.host) else { return };
        record.route.write_series(&mut self.key);
        let key = self.key.as_str();
        // A record may outlive its route, and must not bring its series back.
        if !host.routes.contains_key(key)
            && host.all_routes().any(|route| record.route.describes(route))
        {
            host.routes.insert(key.into(), Box::default());
            self.namespaces.entry(record.route.namespace.into()).or_default().routes += 1;
        }
        let Some(series) = host.routes.get_mut(key) else { return };
        let totals = &mut series.totals;
        let (namespace, weight) =
            (record.route.namespace, weight(record.route.host.len() + key.len()));
        let code = record.status.unwrap_or(CLIENT_CLOSED_REQUEST);
        let is_exact = totals.statuses.iter().any(|(status, _)| *status == Status::Exact(code))
            || (totals.statuses.len() < MAX_PER_ROUTE
                && self.status_shares.take(namespace, weight));
        let status = if is_exact { Status::Exact(code) } else { Status::class_of(code) };
        count(&mut totals.statuses, status, 1);
        if let Some(error) = record.error {
            count(&mut totals.errors, error, 1);
        }
        totals.duration.observe(&MILLISECONDS, record.total_ms);
        totals.received += record.bytes_received;
        totals.sent += record.bytes_sent;
        let may_add = || self.ingress_nginx_shares.take(namespace, SERIES * weight);
        if self.with_ingress_nginx
            && record.route.gateway.is_empty()
            && !Requests::note(&mut series.ingress_nginx, record, may_add)
            && let Some(series) = self.namespaces.get_mut(namespace)
        {
            Requests::note_by_class(&mut series.overflow, record, || true);
        }
    }

    /// Each route's requests, and each namespace's overflow under a route with no other labels.
    pub fn ingress_nginx_requests(&self) -> impl Iterator<Item = (RouteValue<'_>, &[Requests])> {
        let overflow = self.namespaces.iter().map(|(namespace, series)| {
            (RouteValue { namespace, ..RouteValue::default() }, series.overflow.as_slice())
        });
        self.routes()
            .map(|(route, series)| (route, series.ingress_nginx.as_slice()))
            .chain(overflow)
    }

    fn routes(&self) -> impl Iterator<Item = (RouteValue<'_>, &RouteSeries)> {
        self.hosts.iter().flat_map(|(name, host)| {
            host.routes.iter().map(move |(key, series)| (route_of(name, key), &**series))
        })
    }

    /// Each host that has a certificate of its own, with its Secret and the Unix time at which it
    /// expires.
    pub fn certificates(&self) -> impl Iterator<Item = (&str, &QualifiedName, i64)> {
        self.hosts.iter().filter_map(|(name, series)| {
            let id @ CertificateId::Named(secret) =
                series.on_ingress_ports()?.certificate.as_ref()?
            else {
                return None;
            };
            Some((&**name, secret, self.certificates.get(id)?.expires()))
        })
    }

    /// The Gateway that has this host on Ingress's ports.
    fn gateway_of(&self, name: &str) -> Option<&QualifiedName> {
        let host = self.hosts.get(name)?.on_ingress_ports().filter(|it| it.listener.is_some())?;
        host.all_routes().find_map(|route| route.origin.as_ref()?.gateway.as_deref())
    }

    /// Each Ingress, and whether some route of its has no endpoints.
    pub fn orphans(&self) -> BTreeMap<&QualifiedName, bool> {
        let mut all = BTreeMap::new();
        let hosts = self.hosts.values().filter_map(HostSeries::on_ingress_ports);
        for route in hosts.flat_map(Host::all_routes) {
            let is_empty = route.backend().is_some_and(|id| self.endpoints.get(id) == Some(&0));
            if let Some(origin) = route.origin.as_ref().filter(|it| it.gateway.is_none()) {
                *all.entry(&origin.name).or_default() |= is_empty;
            }
        }
        all
    }

    pub fn write(&self, out: &mut Exposition) {
        self.write_requests(out);
        const EXPIRY: &str = "hawser_certificate_expiry_timestamp_seconds";
        out.family(EXPIRY, "gauge", "When the certificate that a host gets expires.");
        for (host, secret, expires) in self.certificates() {
            let gateway = self.gateway_of(host).map(ToString::to_string);
            let series = [
                ("namespace", secret.namespace.as_str()),
                ("secret", secret.name.as_str()),
                ("host", host),
            ];
            let series = series.into_iter().chain(gateway.as_deref().map(|it| ("gateway", it)));
            out.sample(EXPIRY, &labels(series), expires);
        }
        self.listener_certificates.write(out, EXPIRY);
        if let Some(default) = self.certificates.get(&CertificateId::Default) {
            out.sample(
                EXPIRY,
                &labels([("namespace", ""), ("secret", ""), ("host", "*")]),
                default.expires(),
            );
        }
        out.family("hawser_endpoints", "gauge", "The endpoints that take new requests.");
        let mut last_port = None;
        for (id, servers) in &self.endpoints {
            // Annotations can give one Service port several backends, which sort together.
            if last_port.replace(id.plain()) == Some(id.plain()) {
                continue;
            }
            let series = [
                ("namespace", id.service.namespace.as_str()),
                ("service", id.service.name.as_str()),
                ("port", id.port.as_str()),
            ];
            out.sample("hawser_endpoints", &labels(series), servers);
        }
    }

    fn write_requests(&self, out: &mut Exposition) {
        let mut all = BTreeMap::<_, Totals>::new();
        for (route, RouteSeries { totals, .. }) in self.routes() {
            let sum = all.entry(route_labels(&route)).or_default();
            totals
                .statuses
                .iter()
                .for_each(|(status, more)| count(&mut sum.statuses, *status, *more));
            totals.errors.iter().for_each(|(error, more)| count(&mut sum.errors, *error, *more));
            sum.duration.add(&totals.duration);
            sum.received += totals.received;
            sum.sent += totals.sent;
        }
        out.family(
            "hawser_requests_total",
            "counter",
            "Requests, by the status that the client got.",
        );
        for (series, totals) in &all {
            totals.statuses.iter().for_each(|(status, count)| {
                out.sample("hawser_requests_total", &format!("{series},status=\"{status}\""), count)
            });
        }
        out.family(
            "hawser_request_errors_total",
            "counter",
            "Requests that the proxy itself failed or refused.",
        );
        for (series, totals) in &all {
            totals.errors.iter().for_each(|(error, count)| {
                out.sample(
                    "hawser_request_errors_total",
                    &format!("{series},reason=\"{}\"", error.label()),
                    count,
                )
            });
        }
        out.family(
            "hawser_request_duration_seconds",
            "histogram",
            "From a request's first byte to its response's last.",
        );
        all.iter().for_each(|(series, totals)| {
            out.histogram(
                "hawser_request_duration_seconds",
                series,
                &MILLISECONDS,
                &totals.duration,
            )
        });
        out.family("hawser_request_bytes_total", "counter", "Bytes received, with headers.");
        all.iter().for_each(|(series, totals)| {
            out.sample("hawser_request_bytes_total", series, totals.received)
        });
        out.family("hawser_response_bytes_total", "counter", "Bytes sent, with headers.");
        all.iter().for_each(|(series, totals)| {
            out.sample("hawser_response_bytes_total", series, totals.sent)
        });
    }
}
