//! Decides what to watch, and starts a task for each kind and namespace.

use futures::StreamExt;
use hawser_k8s::on_demand::{self, OnDemand};
use hawser_k8s::{Reflected, Scope, WatchAges, Watchable, reflect};
use hawser_model::{Name, QualifiedName};
use hawser_translate::objects::Slice;
use kube::Client;
use kube::api::ObjectMeta;
use tokio::sync::mpsc;

use super::convert;
use super::feed::{Feed, MAX_QUEUED, Message, Update};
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
    lifecycle: &Lifecycle,
    ages: &WatchAges,
) -> (Feed, Lookups) {
    let Config { namespaces, default_backend, settings_namespaces } = config;
    let (sender, messages) = mpsc::channel(MAX_QUEUED);
    let mut reflectors = Reflectors { client, ages, sender: sender.clone(), count: 0 };

    // An install that is confined to namespaces may lack this right, and goes by class names.
    let classes = if namespaces.is_empty() { Requirement::Required } else { Requirement::Optional };
    reflectors.add(Scope::default(), classes, convert::ingress_class);
    let scopes = Scope::each_of(&namespaces);
    for (namespace, scope) in WatchedNamespace::all(scopes.len()).zip(scopes) {
        let unless_skipped = || Requirement::UnlessSkipped(namespace.clone());
        reflectors.add(scope.clone(), Requirement::OrSkip(namespace.clone()), convert::ingress);
        reflectors.add(scope.clone(), unless_skipped(), convert::service);
        reflectors.add(scope.labels(Slice::SERVICE_LABEL), unless_skipped(), convert::slice);
    }
    if let Some(key) = &default_backend
        && !namespaces.is_empty()
        && !namespaces.contains(&key.namespace)
    {
        reflectors.add(Scope::object(key), Requirement::Required, convert::service);
        reflectors.add(Scope::slices_of(key), Requirement::Required, convert::slice);
    }

    let on_demand = |watched_singly| {
        let lifecycle = lifecycle.clone();
        let has_started = Box::new(move || lifecycle.has_started());
        on_demand::Config { namespaces: namespaces.clone(), watched_singly, has_started }
    };
    let secrets = OnDemand::new(client, ages, on_demand(Vec::new()));
    let config_maps = OnDemand::new(client, ages, on_demand(settings_namespaces));
    (Feed::new(messages, reflectors.count), Lookups::new(secrets, config_maps, sender))
}

struct Reflectors<'a> {
    client: &'a Client,
    ages: &'a WatchAges,
    sender: mpsc::Sender<Message>,
    count: usize,
}

impl Reflectors<'_> {
    fn add<K: Watchable>(
        &mut self,
        scope: Scope,
        requirement: Requirement,
        convert: fn(&ObjectMeta, Option<&K>) -> Option<Update>,
    ) {
        self.count += 1;
        let mut events = reflect::<K>(self.client, scope, self.ages);
        let sender = self.sender.clone();
        tokio::spawn(async move {
            let mut first_list_done = Some(Message::FirstListDone);
            let mut refusals = 0_u32;
            while let Some(event) = events.next().await {
                let message = match event {
                    Reflected::Present(object) => {
                        convert(object.meta(), Some(&object)).map(Message::Update)
                    }
                    Reflected::Gone(meta) => convert(&meta, None).map(Message::Update),
                    Reflected::Listed => first_list_done.take(),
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
