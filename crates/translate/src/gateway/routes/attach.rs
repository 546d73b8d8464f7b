//! Which listeners a route attaches to, and under which names.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hawser_model::{HostId, HostName, HostTable, QualifiedName};
use hawser_nginx::quoted;

use super::backends::Setting;
use super::rules::{self, Entry, Findings};
use crate::config_map::GlobalConfig;
use crate::engine::Input;
use crate::gateway::api;
use crate::gateway::fault::Fault;
use crate::gateway::input::ObjectKey;
use crate::gateway::objects::parent_key;
use crate::gateway::parents::{Listener, ListenerId, Parent, Protocol, Table};
use crate::gateway::references::Referrer;
use crate::report::Kind;

/// The rules are translated once for each, and a route could name thousands.
const MAX_PORTS: usize = 64;

#[derive(Default, PartialEq, Eq)]
pub struct ResolvedRoute {
    pub created: i64,
    /// For each reference to a parent of ours: its position, the Gateway, and why it is refused.
    pub parents: Vec<(usize, Arc<QualifiedName>, Option<Fault>)>,
    pub attachments: Vec<Attachment>,
    pub findings: Findings,
}

#[derive(PartialEq, Eq)]
pub struct Attachment {
    pub listener: ListenerId,
    pub table: HostTable,
    /// Each name that the route is served under, with the most specific of its own that led to it.
    pub names: Vec<(HostName, HostName)>,
    pub entries: Arc<[Entry]>,
}

impl ResolvedRoute {
    pub fn hosts(&self) -> Vec<HostId> {
        let of_attachment = |it: &Attachment| {
            Vec::from_iter(it.names.iter().map(|(name, _)| it.table.host(name.clone())))
        };
        self.attachments.iter().flat_map(of_attachment).collect()
    }

    /// The listeners whose `attachedRoutes` counts this route.
    pub fn counted_by(&self) -> impl Iterator<Item = &ListenerId> {
        self.attachments.iter().filter(|_| self.findings.has_valid_rule).map(|it| &it.listener)
    }
}

/// Returns `None` if the route does not exist, or names no parent of ours.
pub fn resolve(
    referrer: &mut Referrer,
    config: &GlobalConfig,
    parents: &BTreeMap<ObjectKey, Arc<Parent>>,
) -> Option<ResolvedRoute> {
    let (objects, key) = (referrer.objects, referrer.from.clone());
    let route = objects
        .routes
        .get(&key)
        .filter(|_| objects.is_watched(referrer.reader, &key.name.namespace))?;
    let host_names = host_names(&route.spec);
    let mut resolved = ResolvedRoute { created: route.created, ..ResolvedRoute::default() };
    let mut translated = BTreeMap::<(HostTable, Protocol), Arc<[Entry]>>::new();

    for (at, reference) in route.spec.parent_refs.iter().enumerate() {
        let Some(parent_key) = parent_key(reference, &key.name) else { continue };
        referrer.reader.reads.push(Input::Parent(parent_key.kind, parent_key.name.clone()));
        let Some(parent) = parents.get(&parent_key) else { continue };
        let field = format!("parentRefs[{at}]");
        let matching = host_names.clone().and_then(|names| {
            matching_listeners(referrer, reference, parent, &names)
                .map_err(|fault| fault.below(&field))
        });
        let mut refusal = matching.as_ref().err().cloned();
        for (listener, names) in matching.into_iter().flatten() {
            let id = ListenerId { parent: parent_key.clone(), name: listener.name.clone() };
            let is_new = resolved.attachments.iter().all(|it| it.listener != id);
            let Some(protocol) = listener.protocol.filter(|_| is_new) else { continue };
            let table = Table::id(&parent.gateway, listener.port);
            if translated.len() == MAX_PORTS && !translated.contains_key(&(table, protocol)) {
                let message = format!(
                    "a route attaches to at most {MAX_PORTS} ports; name listeners with sectionName"
                );
                refusal = Some(Fault::unsupported(&field, message));
                break;
            }
            let entries = translated.entry((table, protocol)).or_insert_with(|| {
                let setting = Setting { parent, protocol, port: listener.port.number, config };
                rules::translate(referrer, route, &setting, &mut resolved.findings)
            });
            resolved.attachments.push(Attachment {
                listener: id,
                table,
                names,
                entries: entries.clone(),
            });
        }
        if translated.is_empty() {
            // The references get their verdict even where the route does not attach.
            let setting = Setting { parent, protocol: usual_protocol(key.kind), port: 80, config };
            rules::translate(referrer, route, &setting, &mut resolved.findings);
        }
        resolved.parents.push((at, parent.gateway.clone(), refusal));
    }
    resolved.attachments.shrink_to_fit();
    resolved.parents.shrink_to_fit();
    (!resolved.parents.is_empty()).then_some(resolved)
}

fn usual_protocol(kind: Kind) -> Protocol {
    match kind {
        Kind::TlsRoute => Protocol::TlsPassthrough,
        Kind::TcpRoute => Protocol::Tcp,
        Kind::UdpRoute => Protocol::Udp,
        _ => Protocol::Http,
    }
}

/// The least specific come first. A route that names none has the catch-all.
fn host_names(route: &api::Route) -> Result<Vec<HostName>, Fault> {
    let parse = |(at, name): (usize, &String)| {
        name.parse().map_err(|error| {
            Fault::unsupported(
                format_args!("hostnames[{at}]"),
                format!("{} cannot be used: {error}", quoted(name)),
            )
        })
    };
    let names: BTreeSet<HostName> =
        route.hostnames.iter().enumerate().map(parse).collect::<Result<_, _>>()?;
    let mut names =
        if names.is_empty() { vec![HostName::catch_all()] } else { Vec::from_iter(names) };
    names.sort_by_key(HostName::specificity);
    Ok(names)
}

type Matching<'p> = Vec<(&'p Listener, Vec<(HostName, HostName)>)>;

fn matching_listeners<'p>(
    referrer: &mut Referrer,
    reference: &api::ParentRef,
    parent: &'p Parent,
    host_names: &[HostName],
) -> Result<Matching<'p>, Fault> {
    if !parent.is_accepted {
        return Err(Fault::new(
            "NoMatchingParent",
            "",
            "the parent is not accepted; see its status",
        ));
    }
    let mut listeners = Vec::from_iter(parent.listeners.iter().filter(|listener| {
        reference.section_name.as_ref().is_none_or(|name| *name == listener.name)
            && reference.port.is_none_or(|port| port == listener.port.number)
    }));
    if listeners.is_empty() {
        return Err(Fault::new(
            "NoMatchingParent",
            "",
            "the parent has no such listener; correct sectionName or port",
        ));
    }
    let ObjectKey { kind, name } = referrer.from.clone();
    listeners
        .retain(|it| it.kinds.contains(&kind) && it.namespaces.admit(referrer, &name.namespace));
    if listeners.is_empty() {
        let message = format!(
            "no listener takes a {kind} from namespace {}; check their protocol and allowedRoutes",
            name.namespace
        );
        return Err(Fault::new("NotAllowedByListeners", "", message));
    }

    let with_names = listeners.into_iter().map(|listener| {
        let served = host_names
            .iter()
            .filter_map(|own| Some((narrower(own, &listener.host_name)?.clone(), own.clone())));
        // On Ingress's ports, the requests for all other names are Ingress's.
        let served = served.filter(|(name, _)| !(parent.is_shared && name.is_catch_all()));
        (listener, Vec::from_iter(BTreeMap::from_iter(served)))
    });
    let matching = Vec::from_iter(with_names.filter(|(_, names)| !names.is_empty()));
    if matching.is_empty() {
        return Err(Fault::new(
            "NoMatchingListenerHostname",
            "",
            "no listener shares a host name with the route; list one in hostnames",
        ));
    }
    Ok(matching)
}

/// What two names have in common, if anything.
fn narrower<'n>(one: &'n HostName, other: &'n HostName) -> Option<&'n HostName> {
    other.includes(one).then_some(one).or(one.includes(other).then_some(other))
}
