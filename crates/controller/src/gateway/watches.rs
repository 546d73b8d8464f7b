//! Watches the kinds of Gateway API, and the labels of namespaces. Whichever of them is absent or
//! forbidden counts as empty, so that it never holds up Ingresses.

use futures::StreamExt;
use futures::stream::BoxStream;
use hawser_k8s::{Followed, Scope, WatchAges, reflect_custom, reflect_optional};
use hawser_model::Name;
use hawser_translate::gateway::{GatewayChange, ObjectId};
use hawser_translate::{Change, Kind};
use k8s_openapi::api::core::v1::Namespace;
use kube::Client;
use kube::api::ObjectMeta;

use super::availability_log::AvailabilityLog;
use super::resource::resource;
use super::status::{Observed, Register};
use crate::watch::{Availability, Feed, Source, SourceId};

/// One version of an object, for translation and for the writer of status.
struct News {
    change: GatewayChange,
    /// `None` if we write no status to this kind. The inner `None` means that the object is gone.
    observed: Option<(ObjectId, Option<Observed>)>,
}

/// Returns the watches of the kinds that decide whether a route's parent is ours.
pub fn start(
    client: &Client,
    namespaces: &[Name],
    register: Option<&Register>,
    feed: &mut Feed,
    ages: &WatchAges,
) -> Vec<SourceId> {
    let mut parents = Vec::new();
    for kind in Kind::OF_GATEWAY_API {
        let log = AvailabilityLog::new(kind.name(), kind.api_version(), consequence(kind));
        let register = register.filter(|_| kind != Kind::ReferenceGrant);
        let has_status = register.is_some();
        for scope in Scope::each_of(if kind == Kind::GatewayClass { &[] } else { namespaces }) {
            let events =
                reflect_custom(client, &resource(kind), scope, ages, move |meta, object| {
                    let spec = object.map(|object| object.parse_spec());
                    let id = identify(kind, meta).filter(|_| has_status);
                    Some(News {
                        change: GatewayChange::new(kind, meta, spec.as_ref())?,
                        observed: id.map(|id| (id, object.map(Observed::from))),
                    })
                });
            let source = feed.add_source();
            if matches!(kind, Kind::GatewayClass | Kind::Gateway | Kind::ListenerSet) {
                parents.push(source.id);
            }
            tokio::spawn(forward(events, log.clone(), source, register.cloned()));
        }
    }

    let labels =
        reflect_optional::<Namespace, _>(client, Scope::default(), ages, |meta, object| {
            let labels = object.map(|_| meta.labels.clone().unwrap_or_default());
            let change = GatewayChange::NamespaceLabels(meta.name.as_ref()?.parse().ok()?, labels);
            Some(News { change, observed: None })
        });
    let consequence =
        "listeners that select namespaces by label go by the labels last seen, if any";
    let log = AvailabilityLog::new("Namespace", "v1", consequence);
    tokio::spawn(forward(labels, log, feed.add_source(), None));
    parents
}

/// What follows from a kind being forbidden.
fn consequence(kind: Kind) -> &'static str {
    match kind {
        Kind::BackendTlsPolicy => {
            "TLS to backends is not applied for any BackendTLSPolicy that was not read before, and \
             those backends are sent plain text"
        }
        Kind::ReferenceGrant => "new ReferenceGrants allow nothing, and revoked ones still count",
        _ => "only those that were read before are served",
    }
}

fn identify(kind: Kind, meta: &ObjectMeta) -> Option<ObjectId> {
    let namespace = match kind {
        Kind::GatewayClass => None,
        _ => Some(meta.namespace.as_ref()?.parse().ok()?),
    };
    Some(ObjectId { kind, namespace, name: meta.name.as_ref()?.parse().ok()? })
}

async fn forward(
    mut events: BoxStream<'static, Followed<News>>,
    mut log: AvailabilityLog,
    source: Source,
    register: Option<Register>,
) {
    while let Some(event) = events.next().await {
        // A new kind means new CRDs, and the others may now keep fields that they dropped before.
        if let (Followed::Listed(_), true, Some(register)) = (&event, log.is_absent(), &register) {
            register.start_over();
        }
        log.note(&event);
        let (all, availability) = match event {
            Followed::Changed(news) => (vec![news], None),
            Followed::Listed(all) | Followed::Absent(all) => (all, Some(Availability::Listed)),
            Followed::Forbidden(_) => (Vec::new(), Some(Availability::Forbidden)),
            Followed::Failed => (Vec::new(), Some(Availability::Failed)),
        };
        let (changes, observed): (Vec<_>, Vec<_>) =
            all.into_iter().map(|news| (Change::Gateway(news.change), news.observed)).unzip();
        if let Some(register) = &register {
            register.observe(observed.into_iter().flatten(), availability.is_some());
        }
        source.send(changes).await;
        if let Some(availability) = availability {
            source.report(availability).await;
        }
    }
}
