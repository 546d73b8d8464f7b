//! Models in, and HAProxy's files out.

mod contract;
mod maps;
mod rendering;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use hawser_model::tracing::{Sampler, SpanExport, TraceMode, Tracing};
use hawser_model::{
    Backend, BackendId, Host, HostTable, Model, Origin, PathMatch, Policy, Route, Settings, Target,
    Touched, UrlPath,
};

use crate::render::{LoadContext, Template};
use crate::{Capacity, GatewayOptions, Options};

pub fn backend(service: &str) -> BackendId {
    BackendId::new(format!("shop/{service}").parse().unwrap(), 80.into())
}

pub fn route(policy: Policy) -> Route {
    Route {
        origin: Some(Origin::ingress("shop/site".parse().unwrap())),
        label: UrlPath::root(),
        target: Target::Backend(backend("web")),
        https_only: false,
        policy: policy.share(),
    }
}

/// One route with this policy, for the prefix `/` of `a.test`.
pub fn model_with(policy: Policy) -> Model {
    model_of(Host { routes: vec![(PathMatch::everything(), route(policy))], ..Host::default() })
}

fn model_of(host: Host) -> Model {
    let servers = Arc::new(Backend::from_iter(["10.0.0.1:8080".parse().unwrap()]));
    Model {
        backends: host.backends().map(|id| (id.clone(), servers.clone())).collect(),
        hosts: [(HostTable::Ingress.host("a.test".parse().unwrap()), Arc::new(host))].into(),
        ..Model::default()
    }
}

/// No hosts, and a collector for spans.
fn with_tracing(mode: TraceMode) -> Model {
    let export = SpanExport::default();
    let tracing = Some(Tracing { mode, sampler: Sampler::AlwaysOn, parent_based: true, export });
    Model { settings: Arc::new(Settings { tracing, ..Settings::default() }), ..Model::default() }
}

pub fn everything(model: &Model) -> Touched {
    Touched {
        settings: true,
        listeners: true,
        sockets: model.listeners.gateways.keys().copied().collect(),
        hosts: model.hosts.keys().cloned().collect(),
        backends: model.backends.keys().cloned().collect(),
        certificates: model.certificates.keys().cloned().collect(),
    }
}

fn options() -> Options {
    Options {
        binary: "haproxy".into(),
        state_dir: None,
        ipv6: false,
        passthrough: false,
        http3: false,
        gateway: Some(GatewayOptions {
            pools: "20000-20009".parse().unwrap(),
            proxy_protocol: false,
            shares_ports: false,
        }),
        capacity: Capacity {
            threads: 2,
            connections: 1000,
            buffered_uploads: 4,
            memory: None,
            descriptors: None,
        },
        drain_timeout: Duration::from_secs(30),
        dynamic_updates: true,
        records: true,
    }
}

/// Each file's content, by its path.
fn render(model: &Model) -> BTreeMap<String, String> {
    let files =
        Template::new(None).unwrap().render(&options(), LoadContext::default(), model).unwrap();
    files.into_iter().map(|file| (file.path, file.content)).collect()
}
