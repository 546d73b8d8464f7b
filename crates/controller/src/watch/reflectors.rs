//! Decides what to watch, and starts a task for each kind and namespace.

use std::sync::Arc;

use futures::StreamExt;
use hawser_k8s::on_demand::{self, OnDemand};
use hawser_k8s::{Reflected, Scope, WatchAges, Watchable, reflect};
use hawser_model::{Name, QualifiedName};
use hawser_translate::{Convert, Options, Slice};
use k8s_openapi::api::core::v1::{Namespace, Service};
use k8s_openapi::api::discovery::v1::EndpointSlice;
use k8s_openapi::api::networking::v1::{Ingress, IngressClass};
use kube::Client;

use tokio::sync::mpsc;

use super::feed::{Feed, MAX_QUEUED, Message};
use super::lookups::Lookups;
use super::requirement::{Requirement, WatchedNamespace};
use crate::lifecycle::Lifecycle;

pub struct Config {
    /// Empty means all.
    pub namespaces: Vec<Name>,
    /// This Service is watched even if it lies outside `namespaces`.
    pub default_backend: Option<QualifiedName>,
    /// The namespaces of the operator's own ConfigMaps. Reading those needs no right elsewhere.
    pub settings_namespaces: Vec<Name>,
}

pub fn start(
    client: &Client,
    config: Config,
    options: &Options,
    lifecycle: &Lifecycle,
    ages: &WatchAges,
) -> (Feed, Lookups) {
    let Config { namespaces, default_backend, settings_namespaces } = config;
    let (sender, messages) = mpsc::channel(MAX_QUEUED);
    let mut reflectors = Reflectors {
        client,
        ages,
        options: Arc::new(options.clone()),
        sender: sender.clone(),
        count: 0,
    };

    // An install that is confined to namespaces may lack this right, and goes by class names.
    let classes = if namespaces.is_empty() { Requirement::Required } else { Requirement::Optional };
    reflectors.add::<IngressClass>(Scope::default(), classes);
    if !options.namespace_selector.is_empty() {
        reflectors.add::<Namespace>(Scope::default(), Requirement::Required);
    }
    let scopes = Scope::each_of(&namespaces);
    for (namespace, scope) in WatchedNamespace::all(scopes.len()).zip(scopes) {
        let unless_skipped = || Requirement::UnlessSkipped(namespace.clone());
        reflectors.add::<Ingress>(scope.clone(), Requirement::OrSkip(namespace.clone()));
        reflectors.add::<Service>(scope.clone(), unless_skipped());
        reflectors.add::<EndpointSlice>(scope.labels(Slice::SERVICE_LABEL), unless_skipped());
    }
    if let Some(key) = &default_backend
        && !namespaces.is_empty()
        && !namespaces.contains(&key.namespace)
    {
        reflectors.add::<Service>(Scope::object(key), Requirement::Required);
        reflectors.add::<EndpointSlice>(Scope::slices_of(key), Requirement::Required);
    }

    let on_demand = |watched_singly| {
        let lifecycle = lifecycle.clone();
        let has_started = Box::new(move || lifecycle.has_started());
        on_demand::Config { namespaces: namespaces.clone(), watched_singly, has_started }
    };
    let secrets = OnDemand::new(client, ages, on_demand(Vec::new()));
    let config_maps = OnDemand::new(client, ages, on_demand(settings_namespaces));
    (
        Feed::new(sender.clone(), messages, reflectors.count),
        Lookups::new(secrets, config_maps, sender),
    )
}

struct Reflectors<'a> {
    client: &'a Client,
    ages: &'a WatchAges,
    options: Arc<Options>,
    sender: mpsc::Sender<Message>,
    count: usize,
}

impl Reflectors<'_> {
    fn add<K: Watchable + Convert>(&mut self, scope: Scope, requirement: Requirement) {
        self.count += 1;
        let options = self.options.clone();
        let mut events = reflect(self.client, scope, self.ages, move |meta, object| {
            K::change(meta, object, &options)
        });
        let sender = self.sender.clone();
        tokio::spawn(async move {
            let mut first_list_done = Some(Message::FirstListDone);
            let mut refusals = 0_u32;
            while let Some(event) = events.next().await {
                let message = match event {
                    Reflected::Changed(change) => Some(change.into()),
                    Reflected::Listed(changes) => {
                        let _ = sender.send(changes.into()).await;
                        first_list_done.take()
                    }
                    Reflected::Forbidden => {
                        refusals = refusals.saturating_add(1);
                        first_list_done.take_if(|_| requirement.is_waived(refusals))
                    }
                };
                if let Some(message) = message {
                    let _ = sender.send(message).await;
                }
            }
        });
    }
}
