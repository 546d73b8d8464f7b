//! What routes and backends refer to by digest. An asset never changes: it is added before its
//! first use, and deleted a while after its last.

use std::collections::BTreeSet;

use hawser_model::policy::{Access, Cors};
use hawser_model::{BackendId, Certificate, Host, Model, PatternTable, Policy, Shared, Trust};

use super::certificates::Stored;
use super::{Entry, policies, routes};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Asset {
    Trust(Shared<Trust>),
    Identity(Shared<Certificate>),
    Access(Shared<Access>),
    Cors(Shared<Cors>),
    Policy(Shared<Policy>),
    Patterns(Shared<PatternTable>),
}

impl Asset {
    pub fn of_host(host: &Host) -> BTreeSet<Self> {
        let mut assets = BTreeSet::new();
        assets.extend(host.client_trust.clone().map(Self::Trust));
        assets.extend(host.patterns.clone().map(Self::Patterns));
        for policy in host.all_routes().filter_map(|route| route.policy.as_ref()) {
            let exempt = policy.limits.as_ref().and_then(|limits| limits.exempt.clone());
            assets.extend(policy.access.clone().into_iter().chain(exempt).map(Self::Access));
            assets.extend(policy.cors.clone().map(Self::Cors));
            assets.insert(Self::Policy(policy.clone()));
        }
        assets
    }

    pub fn of_backend(id: &BackendId) -> impl Iterator<Item = Self> {
        let of_tls = |tls: &hawser_model::BackendTls| {
            [tls.trust.clone().map(Self::Trust), tls.identity.clone().map(Self::Identity)]
        };
        id.mode().tls.iter().flat_map(of_tls).flatten()
    }

    /// Once for each host or backend that uses it.
    pub fn uses(model: &Model) -> impl Iterator<Item = Self> {
        let of_hosts = model.hosts.values().flat_map(|host| Self::of_host(host));
        of_hosts.chain(model.backends.keys().flat_map(Self::of_backend))
    }

    pub fn entries(&self) -> Vec<Entry> {
        match self {
            Self::Trust(_) | Self::Identity(_) => Vec::new(),
            Self::Access(access) => policies::access_entries(access),
            Self::Cors(cors) => policies::cors_entries(cors),
            Self::Policy(policy) => policies::entries(policy),
            Self::Patterns(table) => routes::pattern_entries(table),
        }
    }

    pub fn stored(&self) -> Vec<Stored> {
        match self {
            Self::Trust(trust) => Stored::trust(trust),
            Self::Identity(identity) => {
                vec![Stored::certificate(Stored::identity_file(identity), identity)]
            }
            _ => Vec::new(),
        }
    }
}
