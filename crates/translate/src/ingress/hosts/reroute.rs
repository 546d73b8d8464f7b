//! Lets scripts choose a route again, after a rewrite or for an error page.

use hawser_model::{Host, HostName, Policy, Route, RouteTable, Shared};

use super::shared_host::SharedHost;

/// Replaces each route whose script may do that with a stand-in, which leads to a table of the real routes.
pub fn add_stand_ins(host: &mut Host, shared: &SharedHost, served_as: &HostName) {
    let may_reroute =
        |route: &Route| route.policy.iter().flat_map(|it| &it.script).any(|it| it.may_reroute());
    if !host.all_routes().any(may_reroute) {
        return;
    }
    let owner = shared.members.first().filter(|_| !shared.view.config.cross_namespace_hosts);
    let table = Shared::new(RouteTable {
        host: served_as.clone(),
        routes: host.routes.clone(),
        patterns: host.patterns.clone(),
        owner: owner.map(|member| member.ingress.key.namespace.clone()),
    });
    let policy = Policy {
        // Scripts may read the client's certificate, so it is checked first.
        client_check: shared.client_auth.map(|client_auth| client_auth.check.clone()),
        reroute: Some(table.digest()),
        ..Policy::default()
    }
    .share();
    let stand_in = |route: &Route| {
        may_reroute(route).then(|| Route { policy: policy.clone(), ..route.clone() })
    };
    host.route_table = Some(table);
    for (_, route) in &mut host.routes {
        *route = stand_in(route).unwrap_or(route.clone());
    }
    host.patterns =
        host.patterns.as_ref().map(|table| Shared::new(table.replacing_routes(stand_in)));
}
