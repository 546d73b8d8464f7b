//! A host on a port that a Gateway has to itself.

use std::collections::BTreeMap;

use hawser_model::{Host, HostId, PathMatch};

use super::ranking::{Ranking, join};
use crate::gateway::fault::Fault;
use crate::gateway::input::ObjectKey;
use crate::gateway::state::State;

/// Returns the host and the routes that it leaves out, or `None` if a wider name serves its requests
/// as well.
pub fn translate(state: &State, id: &HostId) -> Option<(Host, BTreeMap<ObjectKey, Fault>)> {
    let table = state.tables.get(&id.table).filter(|table| !table.is_shared)?;
    let listener = table.listener_for(&id.name)?;
    let ranking = match listener.is_working {
        true => Ranking::new(state, id.table, &listener.id, &id.name),
        false => Ranking::default(),
    };
    if ranking.own_routes.is_empty() && listener.of_hosts.host_name != id.name {
        return None;
    }
    let with_route = |path: PathMatch| {
        let route = join(&id.name, ranking.options(&id.name, &path));
        (path, route)
    };
    let mut routes = Vec::from_iter(ranking.paths().into_iter().map(with_route));
    routes.shrink_to_fit();
    let host =
        Host { routes, listener: Some(Box::new(listener.of_hosts.clone())), ..Host::default() };
    Some((host, ranking.left_out))
}
