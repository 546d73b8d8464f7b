//! What routes and backends refer to by digest. An asset never changes: it is added before its
//! first use, and deleted a while after its last.

use std::collections::BTreeSet;

use hawser_model::policy::{Access, Cors, CorsFilter};
use hawser_model::{
    BackendId, CaBundle, Certificate, Choice, GatewayPort, Host, Model, PatternTable, Policy,
    Shared, Split, Target,
};

use super::certificates::StoredPem;
use super::entry::Entry;
use super::{gateway, policies, ranges, routes, shortcuts};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Asset {
    CaBundle(Shared<CaBundle>),
    /// One that the proxy shows to pods, or one of a Gateway's listener.
    Certificate(Shared<Certificate>),
    Access(Shared<Access>),
    Cors(Shared<Cors>),
    Policy(Shared<Policy>),
    Patterns(Shared<PatternTable>),
    CorsFilter(Shared<CorsFilter>),
    Choice(Shared<Choice>),
    Split(Shared<Split>),
}

impl Asset {
    pub fn of_host(host: &Host) -> BTreeSet<Self> {
        let mut assets = BTreeSet::new();
        assets.extend(host.client_ca.clone().map(Self::CaBundle));
        assets.extend(host.patterns.clone().map(Self::Patterns));
        assets.extend(host.all_routes().filter_map(|route| match &route.target {
            Target::Choice(choice) => Some(Self::Choice(choice.clone())),
            Target::Split(split) => Some(Self::Split(split.clone())),
            _ => None,
        }));
        for policy in host.all_routes().filter_map(|route| route.policy.as_ref()) {
            let Policy {
                access,
                limits,
                cors,
                filters,
                // The backends among these hold their own assets.
                tls_backend: _,
                canary: _,
                fallback: _,
                error_pages: _,
                client_check: _,
                reroute: _,
                header_limit: _,
                header_room: _,
                body_limit: _,
                stream_body: _,
                script: _,
                redirect_with_port: _,
                auth: _,
                mirror: _,
                affinity: _,
                hashing: _,
                connect_timeout: _,
                idle_timeout: _,
                resend_any_method: _,
                close_backend_connection: _,
                replacements: _,
                throttle: _,
                unlogged: _,
            } = &**policy;
            let exempt = limits.as_ref().and_then(|limits| limits.exempt.clone());
            assets.extend(access.clone().into_iter().chain(exempt).map(Self::Access));
            assets.extend(cors.clone().map(Self::Cors));
            assets.extend(filters.as_ref().and_then(|it| it.cors.clone()).map(Self::CorsFilter));
            assets.insert(Self::Policy(policy.clone()));
        }
        assets
    }

    pub fn of_backend(id: &BackendId) -> impl Iterator<Item = Self> {
        let of_tls = |tls: &hawser_model::BackendTls| {
            [
                tls.ca.clone().map(Self::CaBundle),
                tls.client_certificate.clone().map(Self::Certificate),
            ]
        };
        id.mode().tls.iter().flat_map(of_tls).flatten()
    }

    pub fn of_port(port: &GatewayPort) -> BTreeSet<Self> {
        let of_listeners = port.certificates.values().flat_map(|tls| {
            let ca = tls.clients.as_ref().map(|clients| Self::CaBundle(clients.ca.clone()));
            tls.certificates.iter().cloned().map(Self::Certificate).chain(ca)
        });
        of_listeners.collect()
    }

    /// Yields each asset once for each host, backend or socket that uses it.
    pub fn uses(model: &Model) -> impl Iterator<Item = Self> {
        let of_hosts = model.hosts.values().flat_map(|host| Self::of_host(host));
        let of_ports = model.listeners.gateways.values().flat_map(|port| Self::of_port(port));
        of_hosts.chain(model.backends.keys().flat_map(Self::of_backend)).chain(of_ports)
    }

    /// About how many entries it has, without the work of making them.
    pub fn size(&self) -> usize {
        match self {
            // A network takes one to eight entries.
            Self::Access(access) => 4 * access.rules().count(),
            Self::Patterns(table) => 2 * table.routes().len(),
            Self::CorsFilter(cors) => 1 + 2 * cors.origins.as_ref().map_or(0, BTreeSet::len),
            Self::Choice(choice) => choice.options.len(),
            Self::Split(split) => 10 * split.shares.len(),
            Self::Cors(cors) => cors.origins.as_ref().map_or(1, BTreeSet::len),
            Self::CaBundle(_) | Self::Certificate(_) | Self::Policy(_) => 1,
        }
    }

    /// No two have the same key.
    pub fn entries(&self) -> Vec<Entry> {
        match self {
            Self::CaBundle(_) | Self::Certificate(_) => Vec::new(),
            Self::Access(access) => ranges::entries(access),
            Self::Cors(cors) => policies::cors_entries(cors),
            Self::Policy(policy) => policies::entries(policy),
            Self::Patterns(table) => {
                [routes::pattern_entries(table), shortcuts::entries(table)].concat()
            }
            Self::CorsFilter(cors) => gateway::cors::entries(cors),
            Self::Choice(choice) => gateway::alternatives::choice_entries(choice),
            Self::Split(split) => gateway::alternatives::split_entries(split),
        }
    }

    pub fn stored(&self) -> Vec<StoredPem> {
        match self {
            Self::CaBundle(ca) => StoredPem::ca(ca),
            Self::Certificate(client_certificate) => {
                vec![StoredPem::certificate(
                    StoredPem::digest_file(client_certificate),
                    client_certificate,
                )]
            }
            _ => Vec::new(),
        }
    }
}
