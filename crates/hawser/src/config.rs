//! Turns the flags into the configuration of each part of the controller.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use hawser_controller::status::{self, AddressSource};
use hawser_controller::telemetry::{ingress_nginx, requests};
use hawser_controller::webhook::{self, CertificateSource};
use hawser_controller::{Config, gateway, ports, watch};
use hawser_haproxy::Capacity;

use crate::flags::ControllerFlags;

pub fn controller(flags: &ControllerFlags) -> Result<Config> {
    let ControllerFlags { cluster, proxy, log, .. } = flags;
    Ok(Config {
        kubeconfig: cluster.kubeconfig.clone(),
        watch: watch(flags),
        translator: translator(flags)?,
        proxy: haproxy(flags),
        template: proxy.template.clone(),
        admin_port: proxy.healthz_port,
        shutdown_grace_period: proxy.shutdown_grace_period,
        requests: requests::Config {
            access_log: log.access_log,
            format: log.log_format.into(),
            request_metrics: log.request_metrics,
            max_series_per_namespace: log.max_series_per_namespace,
        },
        status: flags.status.update_status.then(|| status(flags)),
        gateway: flags.gateway.enable_gateway_api.then(|| gateway(flags)),
        webhook: webhook(flags),
        ingress_nginx_metrics: log.ingress_nginx_metrics.then(|| ingress_nginx::Config {
            controller_class: cluster.class_rules().controller,
            lease_name: lease_name(flags),
        }),
    })
}

fn watch(ControllerFlags { cluster, routing, .. }: &ControllerFlags) -> watch::Config {
    let config_maps =
        [&routing.configmap, &routing.tcp_services_configmap, &routing.udp_services_configmap]
            .into_iter()
            .flatten();
    watch::Config {
        namespaces: cluster.namespaces(),
        default_backend: routing.default_backend_service.clone(),
        settings_namespaces: config_maps.map(|key| key.namespace.clone()).collect(),
    }
}

fn translator(flags: &ControllerFlags) -> Result<hawser_translate::Options> {
    let mut options = flags.routing.translator_options(&flags.cluster)?;
    (options.http_port, options.https_port) = (flags.proxy.http_port, flags.proxy.https_port);
    options.own_ports =
        vec![flags.proxy.http_port, flags.proxy.https_port, flags.proxy.healthz_port];
    options.own_ports.extend(flags.webhook.validating_webhook.map(|address| address.port()));
    options.gateway = flags.gateway.translator_options();
    if options.gateway.is_some() {
        let (mut addresses, mut seen) = (flags.gateway.gateway_addresses.iter(), BTreeSet::new());
        if let Some((_, address)) = addresses.find(|(_, address)| !seen.insert(address)) {
            bail!(
                "--gateway-addresses has {address} twice; give each Gateway an address of its own"
            );
        }
        let pools = flags.gateway.gateway_ports.ports();
        if let Some(port) = options.own_ports.iter().find(|port| pools.contains(port)) {
            bail!(
                "--gateway-ports includes {port}, where Hawser itself listens; choose another range"
            );
        }
        options.own_ports.extend(pools);
        options.gateway_pools = Some(flags.gateway.gateway_ports);
    }
    Ok(options)
}

fn haproxy(
    ControllerFlags { proxy, routing, gateway, log, .. }: &ControllerFlags,
) -> hawser_haproxy::Options {
    hawser_haproxy::Options {
        binary: proxy.haproxy.clone(),
        state_dir: proxy.state_dir.clone(),

        passthrough: routing.enable_ssl_passthrough,
        http3: routing.enable_http3,
        gateway: gateway.proxy_options(),
        ipv6: ports::has_ipv6(),
        capacity: Capacity::detect(),
        drain_timeout: proxy.drain_timeout,
        dynamic_updates: proxy.dynamic_updates,
        records: log.access_log || log.request_metrics,
    }
}

fn status(flags: &ControllerFlags) -> status::Config {
    let status = &flags.status;
    let source = if let Some(service) = &status.publish_service {
        AddressSource::Service(service.clone())
    } else if !status.publish_status_address.is_empty() {
        AddressSource::Fixed(status.publish_status_address.iter().cloned().collect())
    } else {
        AddressSource::Nodes { internal: status.report_node_internal_ip_address }
    };
    status::Config {
        source,
        lease_name: lease_name(flags),
        lease_ttl: status.election_ttl,
        clear_on_shutdown: status.update_status_on_shutdown,
    }
}

fn gateway(
    ControllerFlags { gateway, gateway_services, routing, .. }: &ControllerFlags,
) -> gateway::Config {
    gateway::Config {
        controller: gateway.gateway_controller_name.clone(),
        has_shared_class: gateway.gateway_shared_class.is_some(),
        services: gateway::ServiceConfig {
            pools: gateway.gateway_ports,
            pod_selector: gateway_services.gateway_pod_selector.clone().unwrap_or_default(),
            service_type: gateway_services.gateway_service_type,
            keeps_client_addresses: gateway_services.gateway_external_traffic_policy == "Local",
            annotations: gateway_services.gateway_service_annotations.clone().unwrap_or_default(),
            allowed_annotations: gateway_services.gateway_allowed_annotations.clone(),
            allowed_labels: gateway_services.gateway_allowed_labels.clone(),
            max_per_namespace: gateway_services.gateway_max_balancers_per_namespace,
            infrastructure_services: gateway_services.gateway_infrastructure_services,
            http3: routing.enable_http3 && !gateway.gateway_proxy_protocol,
        },
    }
}

/// Roles name the Lease, so its default name never changes.
fn lease_name(flags: &ControllerFlags) -> String {
    match &flags.status.election_id {
        Some(name) => name.to_string(),
        None => format!("hawser-{}-leader", flags.cluster.first_class()),
    }
}

fn webhook(ControllerFlags { webhook, cluster, .. }: &ControllerFlags) -> Option<webhook::Config> {
    let address = webhook.validating_webhook?;
    let files = (&webhook.validating_webhook_certificate, &webhook.validating_webhook_key);
    let certificate = if let (Some(chain), Some(key)) = files {
        CertificateSource::Files { chain: chain.clone(), key: key.clone() }
    } else {
        let name = match &webhook.validating_webhook_name {
            Some(name) => name.to_string(),
            None => format!("hawser-{}-admission", cluster.first_class()),
        };
        CertificateSource::SelfManaged { name }
    };
    Some(webhook::Config { address, certificate })
}
