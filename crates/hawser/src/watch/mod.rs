//! Feeds the translator: reflectors for what is watched whole, lookups for what is fetched on demand.

pub mod addresses;
mod lookups;
mod need;
pub mod on_demand;

use std::fmt::Debug;
use std::sync::Arc;
use std::time::Instant;

use futures::StreamExt;
use hawser_model::{Name, QualifiedName};
use hawser_translate::Change;
use hawser_translate::objects::{self, Slice, key_of};
use k8s_openapi::api::core::v1::Service;
use k8s_openapi::api::discovery::v1::EndpointSlice;
use k8s_openapi::api::networking::v1::{Ingress, IngressClass};
use kube::api::ObjectMeta;
use kube::{Client, Resource};
use serde::de::DeserializeOwned;
use tokio::sync::mpsc;

use crate::api::{Reflected, Scope, reflect};
use crate::flags::Flags;
use crate::lifecycle::Lifecycle;
use crate::status::Register;
use crate::telemetry::metrics::Metrics;
use lookups::Lookups;
use need::{Namespace, Need};
use on_demand::OnDemand;

const MAX_QUEUED_CHANGES: usize = 1024;

enum Message {
    Change(Change, Instant),
    FirstListDone,
}

impl Message {
    fn change(change: Change) -> Self {
        Self::Change(change, Instant::now())
    }
}

pub struct Feed {
    messages: mpsc::Receiver<Message>,
    unlisted: usize,
    /// When the oldest change arrived that is not served yet.
    pub waiting_since: Option<Instant>,
    pub lookups: Lookups,
}

impl Feed {
    /// Waits for news and takes all that is waiting. Safe to cancel.
    pub async fn next(&mut self) -> Vec<Change> {
        let mut messages = Vec::new();
        self.messages.recv_many(&mut messages, MAX_QUEUED_CHANGES).await;
        let mut changes = Vec::with_capacity(messages.len());
        for message in messages {
            match message {
                Message::Change(change, arrived) => {
                    self.waiting_since.get_or_insert(arrived);
                    changes.push(change);
                }
                Message::FirstListDone => self.unlisted -= 1,
            }
        }
        changes
    }

    pub fn has_listed_everything(&self) -> bool {
        self.unlisted == 0
    }
}

pub fn start(
    client: &Client,
    flags: &Flags,
    register: Option<Register>,
    lifecycle: &Lifecycle,
    metrics: &Arc<Metrics>,
) -> Feed {
    let (sender, messages) = mpsc::channel(MAX_QUEUED_CHANGES);
    let namespaces = flags.cluster.namespaces();
    let mut watches = Watches { client, metrics, sender: sender.clone(), count: 0 };

    // An install that is confined to namespaces may lack this right, and goes by class names.
    let need = if namespaces.is_empty() { Need::Required } else { Need::Optional };
    watches.add(Scope::default(), need, ingress_class(register.clone()));
    let scopes = scopes(&namespaces);
    for (namespace, scope) in Namespace::all(scopes.len()).zip(scopes) {
        watches.add(scope.clone(), Need::Deciding(namespace.clone()), ingress(register.clone()));
        watches.add(scope.clone(), Need::UnlessLost(namespace.clone()), service);
        watches.add(scope.labels(Slice::SERVICE_LABEL), Need::UnlessLost(namespace), slice);
    }
    let is_unwatched =
        |key: &&QualifiedName| !namespaces.is_empty() && !namespaces.contains(&key.namespace);
    if let Some(key) = flags.routing.default_backend_service.as_ref().filter(is_unwatched) {
        watches.add(Scope::object(key), Need::Required, service);
        watches.add(slices_of(key), Need::Required, slice);
    }

    // The operator's ConfigMaps need no right beyond their own namespace.
    let of_operator =
        [&flags.routing.configmap, &flags.routing.tcp_services_configmap].into_iter().flatten();
    let singly = of_operator.map(|key| key.namespace.clone()).collect();
    let secrets = OnDemand::new(client, lifecycle, metrics, namespaces.clone(), Vec::new());
    let config_maps = OnDemand::new(client, lifecycle, metrics, namespaces, singly);
    Feed {
        messages,
        unlisted: watches.count,
        waiting_since: None,
        lookups: Lookups::new(secrets, config_maps, sender),
    }
}

fn scopes(namespaces: &[Name]) -> Vec<Scope> {
    if namespaces.is_empty() {
        return vec![Scope::default()];
    }
    namespaces.iter().map(|namespace| Scope::namespace(namespace.as_str())).collect()
}

pub fn slices_of(service: &QualifiedName) -> Scope {
    Scope::namespace(service.namespace.as_str()).labels(&format!(
        "{}={}",
        Slice::SERVICE_LABEL,
        service.name
    ))
}

fn ingress_class(
    register: Option<Register>,
) -> impl Fn(&ObjectMeta, Option<&IngressClass>) -> Option<Change> {
    move |meta, class| {
        let (name, class) = (meta.name.clone()?, class.map(objects::IngressClass::from));
        register.as_ref().inspect(|register| register.set_class(name.clone(), class.clone()));
        Some(Change::IngressClass(name, class))
    }
}

fn ingress(register: Option<Register>) -> impl Fn(&ObjectMeta, Option<&Ingress>) -> Option<Change> {
    move |meta, ingress| {
        let key = key_of(meta)?;
        register.as_ref().inspect(|register| register.set_ingress(&key, ingress));
        Some(Change::Ingress(
            key.clone(),
            ingress.map(|ingress| Arc::new(objects::Ingress::new(key, ingress))),
        ))
    }
}

fn service(meta: &ObjectMeta, service: Option<&Service>) -> Option<Change> {
    Some(Change::Service(key_of(meta)?, service.map(Into::into)))
}

fn slice(meta: &ObjectMeta, slice: Option<&EndpointSlice>) -> Option<Change> {
    let key = key_of(meta)?;
    let slice = slice.and_then(|slice| Slice::new(&key, slice));
    Some(Change::Slice(key, slice))
}

struct Watches<'a> {
    client: &'a Client,
    metrics: &'a Metrics,
    sender: mpsc::Sender<Message>,
    count: usize,
}

impl Watches<'_> {
    fn add<K>(
        &mut self,
        scope: Scope,
        need: Need,
        convert: impl Fn(&ObjectMeta, Option<&K>) -> Option<Change> + Send + 'static,
    ) where
        K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static,
    {
        self.count += 1;
        let (mut events, sender) =
            (reflect::<K>(self.client, scope, self.metrics), self.sender.clone());
        tokio::spawn(async move {
            let (mut first_list, mut refusals) = (Some(Message::FirstListDone), 0_u32);
            while let Some(event) = events.next().await {
                let message = match event {
                    Reflected::Present(object) => {
                        convert(object.meta(), Some(&object)).map(Message::change)
                    }
                    Reflected::Gone(meta) => convert(&meta, None).map(Message::change),
                    Reflected::Listed => first_list.take(),
                    Reflected::Forbidden => {
                        refusals = refusals.saturating_add(1);
                        first_list.take_if(|_| need.is_waived(refusals))
                    }
                };
                if let Some(message) = message {
                    let _ = sender.send(message).await;
                }
            }
        });
    }
}
