//! The flags for Gateway API. A field's doc comment is its line in `--help`.

use std::collections::BTreeMap;
use std::net::IpAddr;

use clap::Args;
use hawser_controller::gateway::ServiceType;
use hawser_model::{CaBundle, Name, QualifiedName, Shared, SocketPools};

/// Labels or annotations.
type Pairs = BTreeMap<String, String>;

#[derive(Clone, Debug, Args)]
pub struct GatewayFlags {
    /// Serve Gateways and their routes too
    #[arg(long)]
    pub enable_gateway_api: bool,
    /// Serve the GatewayClasses that name this controller
    #[arg(long, value_name = "NAME", default_value = "hawser.dev/gateway", value_parser = controller_name)]
    pub gateway_controller_name: String,
    /// The ports that the Gateways' Services lead to: a fifth each for HTTP, HTTPS, TLS, TCP and UDP
    #[arg(long, value_name = "FIRST-LAST", default_value = "20000-24999")]
    pub gateway_ports: SocketPools,
    /// Expect the PROXY header from the Gateways' load balancers
    #[arg(long)]
    pub gateway_proxy_protocol: bool,
    /// Serve these Gateways on an address of this machine, at their own ports and with no Service
    #[arg(long, value_name = "NAMESPACE/NAME=IP", value_delimiter = ',', value_parser = local_address)]
    pub gateway_addresses: Vec<(QualifiedName, IpAddr)>,
    /// The Gateways of this class share Ingress's ports and address, and get no Service
    #[arg(long, value_name = "NAME")]
    pub gateway_shared_class: Option<Name>,
}

#[derive(Debug, Args)]
pub struct GatewayServiceFlags {
    /// The labels of Hawser's pods, such as app=hawser. Without them no Service is made
    #[arg(long, value_name = "LABELS", value_parser = pairs)]
    pub gateway_pod_selector: Option<Pairs>,
    /// LoadBalancer, NodePort or ClusterIP
    #[arg(long, value_name = "TYPE", default_value = "LoadBalancer")]
    pub gateway_service_type: ServiceType,
    /// With Local, source ranges and the access log see clients' own addresses
    #[arg(long, value_name = "POLICY", default_value = "Cluster", value_parser = ["Cluster", "Local"])]
    pub gateway_external_traffic_policy: String,
    /// Annotations for every Service, as KEY=VALUE,... or as a JSON object
    #[arg(long, value_name = "ANNOTATIONS", value_parser = pairs)]
    pub gateway_service_annotations: Option<Pairs>,
    /// The annotations that a Gateway may set on its Service. A name that ends in * or / is a prefix [default: none]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub gateway_allowed_annotations: Vec<String>,
    /// Likewise for labels [default: none]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub gateway_allowed_labels: Vec<String>,
    /// How many of a namespace's Gateways get a Service [default: all]
    #[arg(long, value_name = "COUNT")]
    pub gateway_max_balancers_per_namespace: Option<usize>,
    /// Also keep an ExternalName Service beside each Gateway, with all its infrastructure labels and annotations
    #[arg(long)]
    pub gateway_infrastructure_services: bool,
}

impl GatewayFlags {
    pub fn translator_options(&self) -> Option<hawser_translate::GatewayOptions> {
        self.enable_gateway_api.then(|| hawser_translate::GatewayOptions {
            controller: self.gateway_controller_name.clone(),
            local_addresses: self.gateway_addresses.iter().cloned().collect(),
            shared_class: self.gateway_shared_class.clone(),
            system_ca: system_authorities(),
        })
    }

    pub fn proxy_options(&self) -> Option<hawser_haproxy::GatewayOptions> {
        self.enable_gateway_api.then_some(hawser_haproxy::GatewayOptions {
            pools: self.gateway_ports,
            proxy_protocol: self.gateway_proxy_protocol,
            shares_ports: self.gateway_shared_class.is_some(),
        })
    }
}

/// Without them, a BackendTLSPolicy that asks for them says so in its status.
fn system_authorities() -> Option<Shared<CaBundle>> {
    let pem = std::fs::read(openssl_probe::probe().cert_file?).ok()?;
    CaBundle::from_pem(&pem, None).ok().map(Shared::new)
}

/// The CRDs refuse a GatewayClass or a status with a name of any other form.
fn controller_name(raw: &str) -> Result<String, &'static str> {
    let is_in_path =
        |byte: u8| byte.is_ascii_alphanumeric() || b"/-._~%!$&'()*+,;=:".contains(&byte);
    let is_valid = raw.split_once('/').is_some_and(|(domain, path)| {
        domain.parse::<Name>().is_ok() && !path.is_empty() && path.bytes().all(is_in_path)
    });
    if !is_valid || raw.len() > 253 {
        return Err("write a domain and a path, such as hawser.dev/gateway");
    }
    Ok(raw.to_owned())
}

fn local_address(raw: &str) -> Result<(QualifiedName, IpAddr), &'static str> {
    let parse = || {
        let (gateway, address) = raw.trim().split_once('=')?;
        Some((gateway.parse().ok()?, address.parse().ok()?))
    };
    parse().ok_or("write NAMESPACE/NAME=IP, such as shop/web=192.0.2.10")
}

/// JSON is for values that hold a comma.
fn pairs(raw: &str) -> Result<Pairs, &'static str> {
    let all = if raw.trim_start().starts_with('{') {
        serde_json::from_str(raw).ok()
    } else {
        let pairs = raw.split(',').filter(|pair| !pair.trim().is_empty()).map(|pair| {
            let (key, value) = pair.split_once('=')?;
            Some((key.trim().to_owned(), value.trim().to_owned()))
        });
        pairs.collect()
    };
    let is_key = |key: &String| {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte);
        !key.is_empty() && key.bytes().all(is_allowed)
    };
    all.filter(|all: &Pairs| all.keys().all(is_key))
        .ok_or("write KEY=VALUE,KEY=VALUE, or a JSON object of strings if a value holds a comma")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pairs_are_a_list_or_a_json_object() {
        assert_eq!(pairs("a.test/b=c=d, e="), pairs(r#"{"a.test/b": "c=d", "e": ""}"#));
        assert_eq!(pairs(r#"{"zones": "a,b"}"#).unwrap()["zones"], "a,b");
        for raw in ["app", "zones=a,b", "=b", "a!=b", "a in (b)", r#"{"a": 1}"#] {
            assert!(pairs(raw).is_err(), "{raw}");
        }
    }

    #[test]
    fn a_controllers_name_is_a_domain_and_a_path() {
        assert!(controller_name("example.com/team/gateway").is_ok());
        for raw in ["hawser", "hawser.dev/", "/gateway", "Hawser.dev/gateway", "a.test/b c"] {
            assert!(controller_name(raw).is_err(), "{raw}");
        }
    }
}
