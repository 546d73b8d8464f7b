//! Starts the watches of Gateway API in every replica, and its writers in the leader.

use std::sync::Arc;

use hawser_k8s::Election;
use hawser_model::Name;
use hawser_translate::Change;
use hawser_translate::gateway::GatewayChange;
use kube::Client;

use super::services::{self, Keeper, Naming, ServiceConfig};
use super::status::{Register, StatusWriter};
use super::verdicts::Verdicts;
use super::watches;
use crate::status::{Address, FollowedAddresses, OwnPod};
use crate::telemetry::metrics::Metrics;
use crate::watch::{Feed, Source};

pub struct Config {
    /// The name by which a GatewayClass is ours.
    pub controller: String,
    /// Whether some Gateways have the address that Ingresses get.
    pub has_shared_class: bool,
    pub services: ServiceConfig,
}

/// All that writes to the cluster for Gateway API.
pub struct Writers {
    status: StatusWriter,
    keeper: Keeper,
    verdicts: Verdicts,
    /// Where the address of Ingresses is sent, if some Gateways share it.
    shared_addresses: Option<Source>,
}

/// `namespaces` is empty for all. Unless `may_write`, the result is `None`, and nothing is kept that
/// only writing needs.
pub fn start(
    client: &Client,
    config: Config,
    namespaces: Vec<Name>,
    may_write: bool,
    feed: &mut Feed,
    metrics: &Arc<Metrics>,
) -> anyhow::Result<Option<Writers>> {
    let Config { controller, has_shared_class, services } = config;
    let ages = &metrics.watch_ages;
    let register = may_write.then(Register::default);
    let parents = watches::start(client, &namespaces, register.as_ref(), feed, ages);

    let namespace = match OwnPod::from_environment().namespace {
        Some(namespace) => namespace,
        None => client.default_namespace().parse()?,
    };
    let naming = Naming { controller: controller.clone(), namespace };
    let source = feed.add_source();
    let directory = services::follow(client, &naming, services.pools, source.clone(), ages);

    let Some(register) = register else { return Ok(None) };
    let keeper = Keeper::new(client, naming, services, directory);
    Ok(Some(Writers {
        verdicts: Verdicts { register: register.clone(), requests: keeper.requests(), parents },
        status: StatusWriter {
            client: client.clone(),
            controller,
            namespaces,
            register,
            metrics: metrics.clone(),
        },
        keeper,
        shared_addresses: has_shared_class.then_some(source),
    }))
}

impl Writers {
    pub fn verdicts(&self) -> Verdicts {
        self.verdicts.clone()
    }

    /// Writes whenever this replica leads, and never returns.
    pub async fn run(self, election: Election, addresses: FollowedAddresses) {
        let share = async {
            if let Some(source) = &self.shared_addresses {
                share_addresses(addresses, source).await;
            }
        };
        tokio::join!(self.status.run(&election), self.keeper.run(&election), share);
    }
}

async fn share_addresses(addresses: FollowedAddresses, source: &Source) {
    let mut changes = addresses.changes();
    loop {
        if let Some(latest) = addresses.latest() {
            let shared = latest.iter().flat_map(Address::for_gateway).collect();
            source.send(vec![Change::Gateway(GatewayChange::SharedAddresses(shared))]).await;
        }
        if changes.changed().await.is_err() {
            return;
        }
    }
}
