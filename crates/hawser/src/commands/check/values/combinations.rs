//! Values that are each valid and do not go together. The chart has the same rules, in
//! `_checks.tpl` and `_values.tpl`, and a test compares the two.

use hawser_model::SocketPools;

use super::chart::ChartValues;

/// A value's path, and what is wrong with it.
type Objection = (String, &'static str);

fn those_that_apply<const N: usize>(rules: [(bool, &str, &'static str); N]) -> Vec<Objection> {
    let applying = rules.into_iter().filter(|(applies, ..)| *applies);
    applying.map(|(_, path, message)| (path.to_owned(), message)).collect()
}

/// The values for which the chart does not render.
pub fn refused(values: &ChartValues) -> Vec<Objection> {
    let is_confined = values.is_on("rbac.scope");
    let watches_some = (values.extra_argument("watch-namespace"))
        .map_or(values.is_on("controller.scope.enabled"), |names| !names.is_empty());
    let port = |flag, path| values.extra_argument(flag).unwrap_or_else(|| values.text(path));
    let mut ports = vec![
        port("http-port", "controller.containerPort.http"),
        port("https-port", "controller.containerPort.https"),
        port("healthz-port", "controller.metrics.port"),
    ];
    let webhook = webhook_port(values);
    let mut objections = those_that_apply([
        (
            is_confined && !watches_some,
            "rbac.scope",
            "it needs controller.scope.enabled; set that too",
        ),
        (
            is_confined && publishes_nodes(values),
            "rbac.scope",
            "with it, the nodes' addresses cannot be read; publish a Service, or set publish-status-address in controller.extraArgs",
        ),
        (
            webhook.as_ref().is_some_and(|port| ports.contains(port)),
            "controller.admissionWebhooks.port",
            "Hawser has another use for this port; choose a free one",
        ),
    ]);
    ports.extend(webhook);
    let taken = values.entries("tcp").filter(|(port, _)| ports.contains(port));
    objections.extend(taken.map(|(port, _)| {
        (format!("tcp.{port}"), "Hawser itself listens on this port; choose another")
    }));
    let has_http3 = (values.extra_argument("enable-http3"))
        .map_or(values.is_on("controller.http3.enabled"), |value| !is_false(&value));
    let https_port = port("https-port", "controller.containerPort.https");
    if has_http3 && values.entries("udp").any(|(port, _)| port == https_port) {
        objections.push((format!("udp.{https_port}"), "HTTP/3 uses this port; choose another"));
    }
    for (path, is_made) in [
        ("controller.service", has_external_service(values)),
        ("controller.service.internal", has_internal_service(values)),
    ] {
        let name = format!("{path}.externalName");
        if is_made && service_type(values, path) == "ExternalName" && !values.is_set(&name) {
            objections.push((name, "a Service of type ExternalName needs it; set it"));
        }
    }
    objections.extend(foreign_templates(values));
    objections.extend(gateway_api(values, &ports));
    objections
}

/// The values that the chart overrules because of others.
pub fn overruled(values: &ChartValues) -> Vec<Objection> {
    const NEEDS_DEPLOYMENT: &str = "it has no effect on a DaemonSet; remove it";
    let is_daemon_set = values.text("controller.kind") == "DaemonSet";
    let (keda, autoscaling) = ("controller.keda.enabled", "controller.autoscaling.enabled");
    let (monitor, internal) =
        ("controller.metrics.serviceMonitor.enabled", "controller.service.internal.enabled");
    let (selector, grace) =
        ("controller.scope.namespaceSelector", "controller.shutdownGracePeriod");
    let seconds = |path| values.text(path).parse::<u64>().unwrap_or_default();
    those_that_apply([
        (values.is_on(keda) && is_daemon_set, keda, NEEDS_DEPLOYMENT),
        (values.is_on(autoscaling) && is_daemon_set, autoscaling, NEEDS_DEPLOYMENT),
        (
            values.is_on(autoscaling) && values.is_on(keda) && !is_daemon_set,
            autoscaling,
            "it has no effect, as controller.keda scales the pods; remove it",
        ),
        (
            values.is_on(monitor) && !values.is_on("controller.metrics.enabled"),
            monitor,
            "it has no effect without controller.metrics.enabled; set that too",
        ),
        (
            values.is_on(internal) && would_be_public(values),
            internal,
            "it has no effect, as the load balancer would be public; add your cloud's annotations or a loadBalancerClass",
        ),
        (
            values.is_set(selector) && values.is_on("controller.scope.enabled"),
            selector,
            "it has no effect beside controller.scope.enabled; remove one of the two",
        ),
        (
            seconds(grace) > 0
                && seconds(grace) >= seconds("controller.terminationGracePeriodSeconds"),
            grace,
            "half of controller.terminationGracePeriodSeconds is used in its place; make that longer than this",
        ),
    ])
}

/// `own_ports` are those on which Hawser itself listens.
fn gateway_api(values: &ChartValues, own_ports: &[String]) -> Vec<Objection> {
    let is_enabled = (values.extra_argument("enable-gateway-api"))
        .map_or(values.is_on("gatewayAPI.enabled"), |value| !is_false(&value));
    if !is_enabled {
        return Vec::new();
    }
    let flag = |name, path| values.extra_argument(name).unwrap_or_else(|| values.text(path));
    let (ports, shared) = ("gatewayAPI.ports", "gatewayAPI.sharedClassName");
    // The chart fills in these two when an empty key has removed them.
    let or = |text: String, default: &str| if text.is_empty() { default.to_owned() } else { text };
    let class = or(values.text("gatewayAPI.className"), "hawser");
    let pools = or(flag("gateway-ports", ports), "20000-24999").parse::<SocketPools>();
    let is_in_pools = |port: String| {
        pools.is_ok_and(|pools| port.parse().is_ok_and(|port| pools.ports().contains(&port)))
    };
    let forwarded = ["tcp", "udp"].into_iter().flat_map(|path| values.entries(path));
    let mut used = own_ports.iter().cloned().chain(forwarded.map(|(port, _)| port));
    those_that_apply([
        (pools.is_err(), ports, "write a range of at least five ports, such as 20000-24999"),
        (
            used.any(is_in_pools),
            ports,
            "Hawser has another use for one of these ports; choose another range",
        ),
        (
            flag("gateway-shared-class", shared) == class,
            shared,
            "gatewayAPI.className is the same; give the shared class a name of its own",
        ),
    ])
}

/// As the command line reads a switch.
fn is_false(value: &str) -> bool {
    ["false", "f", "no", "n", "off", "0"].contains(&value.to_lowercase().as_str())
}

fn webhook_port(values: &ChartValues) -> Option<String> {
    let is_made =
        values.is_on("controller.admissionWebhooks.enabled") && !values.is_on("rbac.scope");
    match values.extra_argument("validating-webhook") {
        Some(address) => address.rsplit(':').next().map(str::to_owned),
        None => is_made.then(|| values.text("controller.admissionWebhooks.port")),
    }
}

fn service_type(values: &ChartValues, path: &str) -> String {
    let own = format!("{path}.type");
    values.text(if values.is_set(&own) { &own } else { "controller.service.type" })
}

fn would_be_public(values: &ChartValues) -> bool {
    service_type(values, "controller.service.internal") == "LoadBalancer"
        && !values.is_set("controller.service.internal.annotations")
        && !values.is_set("controller.service.internal.loadBalancerClass")
}

fn has_external_service(values: &ChartValues) -> bool {
    values.is_on("controller.service.enabled")
        && values.is_on("controller.service.external.enabled")
}

fn has_internal_service(values: &ChartValues) -> bool {
    values.is_on("controller.service.enabled")
        && values.is_on("controller.service.internal.enabled")
        && !would_be_public(values)
}

fn publishes_nodes(values: &ChartValues) -> bool {
    let writes_no_status = values.extra_argument("update-status").is_some_and(|it| is_false(&it));
    let is_named = |flag| values.extra_argument(flag).is_some_and(|value| !value.is_empty());
    let publishes_service = values.is_on("controller.publishService.enabled")
        && (values.is_set("controller.publishService.pathOverride")
            || has_external_service(values)
            || has_internal_service(values));
    !(writes_no_status
        || is_named("publish-status-address")
        || is_named("publish-service")
        || publishes_service)
}

/// The values that are templates, and ask for a helper that only ingress-nginx's chart has.
fn foreign_templates(values: &ChartValues) -> Vec<Objection> {
    let workloads = ["controller"]
        .into_iter()
        .chain(values.is_on("defaultBackend.enabled").then_some("defaultBackend"));
    let paths = workloads.flat_map(|workload| {
        ["affinity", "topologySpreadConstraints"].map(|name| format!("{workload}.{name}"))
    });
    let is_foreign = |path: &String| {
        // This is JSON, so the quotes around a helper's name are escaped.
        let text = values.text(path);
        let mut helpers = text.split("\\\"ingress-nginx.").skip(1);
        helpers.any(|rest| !rest.starts_with("name\\\"") && !rest.starts_with("fullname\\\""))
    };
    let message = "of ingress-nginx's template helpers, only its name and fullname exist here; write the text out";
    paths.filter(is_foreign).map(|path| (path, message)).collect()
}
