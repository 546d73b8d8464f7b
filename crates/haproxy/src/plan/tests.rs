use std::sync::Arc;
use std::time::Instant;

use hawser_model::{BackendId, Host, HostTable, Model, PathMatch, Route, Target, Touched, UrlPath};

use super::steps::Plan;
use super::*;

/// Routes are `(prefix, service)` on `a.test`. Every Service has the same servers.
fn model(routes: &[(&str, &str)], servers: &[&str]) -> Model {
    let mut model = Model::default();
    let mut host = Host::default();
    for (path, service) in routes {
        let id = BackendId::new(format!("shop/{service}").parse().unwrap(), 80.into());
        model.backends.insert(
            id.clone(),
            Arc::new(servers.iter().map(|server| server.parse().unwrap()).collect()),
        );
        let route = Route {
            origin: None,
            label: UrlPath::root(),
            target: Target::Backend(id),
            https_only: false,
            policy: None,
        };
        host.routes.push((PathMatch::prefix(path.parse().unwrap()), route));
    }
    if !routes.is_empty() {
        model.hosts.insert(HostTable::Ingress.host("a.test".parse().unwrap()), Arc::new(host));
    }
    model
}

/// The commands of the last step, after going through all the models in turn.
fn commands(models: &[Model]) -> Vec<String> {
    let mut running = Running::loaded(&models[0]);
    let touched = Touched {
        hosts: models.iter().flat_map(|model| model.hosts.keys().cloned()).collect(),
        backends: models.iter().flat_map(|model| model.backends.keys().cloned()).collect(),
        ..Touched::default()
    };
    let mut last = Plan::default();
    for model in &models[1..] {
        let slice = Slice::next(&running, model, &touched);
        assert_eq!(slice.touched, touched);
        last = plan(&running, model, &slice);
        running.advance(model, &slice.touched, slice.backends(model), Instant::now());
    }
    [last.additions, last.routes, last.removals]
        .concat()
        .iter()
        .map(|command| format!("{command:?}"))
        .collect()
}

#[test]
fn a_new_host_gets_its_backend_first_and_its_longest_path_next() {
    assert_eq!(
        commands(&[model(&[], &[]), model(&[("/", "web"), ("/a;b c", "web")], &["10.0.0.1:80"])]),
        [
            "add backend shop_web_80 from http",
            "add server shop_web_80/10.0.0.1:80 10.0.0.1:80",
            "enable server shop_web_80/10.0.0.1:80",
            "publish backend shop_web_80",
            r"add map maps/routes.map a.test/a\;b%20c/ 0|shop_web_80|-|||a.test|/",
            "add map maps/routes.map a.test/ 0|shop_web_80|-|||a.test|/",
        ]
    );
}

#[test]
fn a_deleted_host_loses_its_longest_path_last_and_keeps_its_backend_for_now() {
    assert_eq!(
        commands(&[model(&[("/", "web"), ("/admin", "web")], &["10.0.0.1:80"]), model(&[], &[])]),
        ["del map maps/routes.map a.test/", "del map maps/routes.map a.test/admin/"]
    );
}

#[test]
fn a_server_that_returns_while_it_drains_is_only_enabled() {
    let with = |server| model(&[("/", "web")], &[server]);
    assert_eq!(
        commands(&[with("10.0.0.1:80"), with("[fd00::2]:80"), with("10.0.0.1:80")]),
        ["enable server shop_web_80/10.0.0.1:80", "disable server shop_web_80/fd00::2:80"]
    );
}

#[test]
fn a_backend_that_returns_before_it_is_deleted_is_reused() {
    let to = |service| model(&[("/", service)], &["10.0.0.1:80"]);
    assert_eq!(
        commands(&[to("web"), to("next"), to("web")]),
        ["set map maps/routes.map a.test/ 0|shop_web_80|-|||a.test|/"]
    );
}

#[test]
fn an_unchanged_model_needs_no_command() {
    let same = model(&[("/", "web")], &["10.0.0.1:80"]);
    assert!(commands(&[same.clone(), same]).is_empty());
}

/// Each host has one route, to a Service of its own with this many pods, in this namespace.
fn hosts(all: &[(&str, &str, u16)]) -> Model {
    let mut model = Model::default();
    for (at, (name, namespace, pods)) in all.iter().enumerate() {
        let service: hawser_model::QualifiedName = format!("{namespace}/s{at}").parse().unwrap();
        let id = BackendId::new(service.clone(), 80.into());
        let servers = (1..=*pods).map(|port| ([10, 0, 0, 1], port).into());
        model.backends.insert(id.clone(), Arc::new(servers.collect()));
        let origin = Some(hawser_model::Origin::ingress(service));
        let route = Route {
            origin,
            target: Target::Backend(id),
            ..crate::tests::route(Default::default())
        };
        let host = Host { routes: vec![(PathMatch::everything(), route)], ..Host::default() };
        model.hosts.insert(HostTable::Ingress.host(name.parse().unwrap()), Arc::new(host));
    }
    model
}

/// The hosts that the worker has after each slice.
fn slices(before: &Model, after: &Model) -> Vec<Vec<String>> {
    let (mut running, mut pending) = (Running::loaded(before), crate::tests::everything(before));
    pending.merge(crate::tests::everything(after));
    let mut states = Vec::new();
    while !pending.is_empty() {
        assert!(states.len() < 1000, "no progress on {pending:?}");
        let slice = Slice::next(&running, after, &pending);
        running.advance(after, &slice.touched, slice.backends(after), Instant::now());
        slice.remove_from(&mut pending);
        let mut used = running.model.hosts.values().flat_map(|host| host.backends());
        assert!(used.all(|id| running.is_in_use(id)));
        states.push(running.model.hosts.keys().map(|id| id.name.to_string()).collect());
    }
    assert!(running.model.hosts == after.hosts);
    assert!(after.backends.iter().all(|(id, backend)| running.model.backends[id] == *backend));
    states
}

#[test]
fn a_small_change_is_in_the_first_slice_beside_another_namespaces_large_one() {
    let names = Vec::from_iter((0..300).map(|n| format!("h{n}.test")));
    let many_hosts = Vec::from_iter(names.iter().map(|name| (name.as_str(), "large", 2)));
    for mut large in [many_hosts, vec![("a.test", "large", 5000), ("b.test", "large", 1)]] {
        large.push(("z.test", "small", 2));
        let states = slices(&Model::default(), &hosts(&large));
        assert!(states.len() > 10 && states[0].contains(&"z.test".to_owned()), "{:?}", states[0]);
    }
}

#[test]
fn a_wildcard_never_answers_for_a_host_that_both_the_old_and_the_new_state_spare_it() {
    let names = Vec::from_iter((0..100).map(|n| format!("h{n}.w.test")));
    let mut all = Vec::from_iter(names.iter().map(|name| (name.as_str(), "large", 300)));
    all.push(("*.w.test", "small", 1));
    let (empty, full) = (Model::default(), hosts(&all));
    for state in [slices(&empty, &full), slices(&full, &empty)].concat() {
        assert!(state.len() == all.len() || !state.contains(&"*.w.test".to_owned()), "{state:?}");
    }
}
