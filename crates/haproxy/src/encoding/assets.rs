//! What routes and backends refer to by digest. An asset never changes: it is added before its
//! first use, and deleted a while after its last.

use std::collections::BTreeSet;

use hawser_model::policy::{Access, Cors};
use hawser_model::{BackendId, CaBundle, Certificate, Host, Model, PatternTable, Policy, Shared};

use super::certificates::StoredPem;
use super::entry::Entry;
use super::{policies, ranges, routes};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Asset {
    CaBundle(Shared<CaBundle>),
    ClientCertificate(Shared<Certificate>),
    Access(Shared<Access>),
    Cors(Shared<Cors>),
    Policy(Shared<Policy>),
    Patterns(Shared<PatternTable>),
}

impl Asset {
    pub fn of_host(host: &Host) -> BTreeSet<Self> {
        let mut assets = BTreeSet::new();
        assets.extend(host.client_ca.clone().map(Self::CaBundle));
        assets.extend(host.patterns.clone().map(Self::Patterns));
        for policy in host.all_routes().filter_map(|route| route.policy.as_ref()) {
            let Policy {
                access,
                limits,
                cors,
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
            assets.insert(Self::Policy(policy.clone()));
        }
        assets
    }

    pub fn of_backend(id: &BackendId) -> impl Iterator<Item = Self> {
        let of_tls = |tls: &hawser_model::BackendTls| {
            [
                tls.ca.clone().map(Self::CaBundle),
                tls.client_certificate.clone().map(Self::ClientCertificate),
            ]
        };
        id.mode().tls.iter().flat_map(of_tls).flatten()
    }

    /// Yields each asset once for each host or backend that uses it.
    pub fn uses(model: &Model) -> impl Iterator<Item = Self> {
        let of_hosts = model.hosts.values().flat_map(|host| Self::of_host(host));
        of_hosts.chain(model.backends.keys().flat_map(Self::of_backend))
    }

    /// About how many entries it has, without the work of making them.
    pub fn size(&self) -> usize {
        match self {
            // A network takes one to eight entries.
            Self::Access(access) => 4 * access.rules().count(),
            Self::Patterns(table) => table.routes().len(),
            Self::Cors(cors) => cors.origins.as_ref().map_or(1, BTreeSet::len),
            Self::CaBundle(_) | Self::ClientCertificate(_) | Self::Policy(_) => 1,
        }
    }

    /// No two have the same key.
    pub fn entries(&self) -> Vec<Entry> {
        match self {
            Self::CaBundle(_) | Self::ClientCertificate(_) => Vec::new(),
            Self::Access(access) => ranges::entries(access),
            Self::Cors(cors) => policies::cors_entries(cors),
            Self::Policy(policy) => policies::entries(policy),
            Self::Patterns(table) => routes::pattern_entries(table),
        }
    }

    pub fn stored(&self) -> Vec<StoredPem> {
        match self {
            Self::CaBundle(ca) => StoredPem::ca(ca),
            Self::ClientCertificate(client_certificate) => {
                vec![StoredPem::certificate(
                    StoredPem::client_certificate_file(client_certificate),
                    client_certificate,
                )]
            }
            _ => Vec::new(),
        }
    }
}
