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
        last = plan(&running, model, &touched);
        running.advance(model, &touched, Instant::now());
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
