//! Which endpoints are near the proxy, by kube-proxy's rules.
//!
//! Like kube-proxy, this reads only the hints. Kubernetes writes them from a Service's
//! `trafficDistribution`, or from its annotation `service.kubernetes.io/topology-mode`.

use k8s_openapi::api::discovery::v1::EndpointHints;

/// Where this replica runs. The default is near nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Location {
    pub node: Option<String>,
    pub zone: Option<String>,
}

/// The nodes and zones whose clients an endpoint is meant for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Hints {
    nodes: Box<[Box<str>]>,
    zones: Box<[Box<str>]>,
}

impl From<&EndpointHints> for Hints {
    fn from(hints: &EndpointHints) -> Self {
        Self {
            nodes: hints.for_nodes.iter().flatten().map(|it| it.name.as_str().into()).collect(),
            zones: hints.for_zones.iter().flatten().map(|it| it.name.as_str().into()).collect(),
        }
    }
}

impl Location {
    /// Says of each endpoint whether it is near. `None` means that the hints are to be ignored.
    pub(crate) fn near(&self, endpoints: &[Option<&Hints>]) -> Option<Vec<bool>> {
        hinted_for(self.node.as_deref(), endpoints, |hints| &hints.nodes)
            .or_else(|| hinted_for(self.zone.as_deref(), endpoints, |hints| &hints.zones))
    }
}

/// Hints count only if every endpoint has one, and some endpoint has one for us. Otherwise they are
/// being added or removed, and following them could overload a few pods.
fn hinted_for(
    own: Option<&str>,
    endpoints: &[Option<&Hints>],
    names: fn(&Hints) -> &[Box<str>],
) -> Option<Vec<bool>> {
    let own = own?;
    let is_near = |hints: &Option<&Hints>| {
        let names = hints.map(names).filter(|names| !names.is_empty())?;
        Some(names.iter().any(|name| &**name == own))
    };
    endpoints.iter().map(is_near).collect::<Option<Vec<_>>>().filter(|near| near.contains(&true))
}
