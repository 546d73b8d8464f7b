//! The controller's flags. A field's doc comment is its line in `--help`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use hawser_controller::self_signed;
use hawser_controller::status::Address;
use hawser_controller::telemetry::log_filter::LogFilter;
use hawser_controller::telemetry::logging;
use hawser_model::{Name, QualifiedName};
use hawser_translate::{AnnotationPrefix, ClassRules, LabelSelector};

use super::gateway::{GatewayFlags, GatewayServiceFlags};
use super::values::{duration, lease_duration, listening_address, optional_name, port};

#[derive(Debug, Args)]
pub struct ControllerFlags {
    #[command(flatten, next_help_heading = "Cluster")]
    pub cluster: ClusterFlags,
    #[command(flatten, next_help_heading = "Routing")]
    pub routing: RoutingFlags,
    #[command(flatten, next_help_heading = "Status")]
    pub status: StatusFlags,
    #[command(flatten, next_help_heading = "Gateway API")]
    pub gateway: GatewayFlags,
    #[command(flatten, next_help_heading = "The Gateways' Services")]
    pub gateway_services: GatewayServiceFlags,
    #[command(flatten, next_help_heading = "Proxy")]
    pub proxy: ProxyFlags,
    #[command(flatten, next_help_heading = "Admission webhook")]
    pub webhook: WebhookFlags,
    #[command(flatten, next_help_heading = "Logs and metrics")]
    pub log: LogFlags,
}

#[derive(Debug, Args)]
pub struct ClusterFlags {
    /// [default: KUBECONFIG, then the pod's ServiceAccount, then ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// Serve Ingresses of these classes, with or without an IngressClass object
    #[arg(long, value_name = "NAMES", value_delimiter = ',', default_value = "hawser")]
    pub ingress_class: Vec<Name>,
    /// Whether a subcommand was told which class to look at, and did not fall back on the default.
    #[arg(skip)]
    pub is_class_given: bool,
    /// Also serve classes whose IngressClass names this controller [default: hawser.dev/<first class>]
    #[arg(long, value_name = "NAME")]
    pub controller_class: Option<String>,
    /// Also serve Ingresses that have no class
    #[arg(long)]
    pub watch_ingress_without_class: bool,
    /// Watch only these namespaces [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = optional_name)]
    watch_namespace: Vec<Option<Name>>,
    /// Serve only the namespaces whose labels match, such as team=shop [default: all]
    #[arg(long, value_name = "SELECTOR")]
    watch_namespace_selector: Option<LabelSelector>,
}

#[derive(Debug, Args)]
pub struct RoutingFlags {
    /// The ConfigMap that holds the global settings
    #[arg(long, value_name = "NAMESPACE/NAME")]
    pub configmap: Option<QualifiedName>,
    /// The ConfigMap that maps TCP ports to Services
    #[arg(long, value_name = "NAMESPACE/NAME")]
    pub tcp_services_configmap: Option<QualifiedName>,
    /// The ConfigMap that maps UDP ports to Services
    #[arg(long, value_name = "NAMESPACE/NAME")]
    pub udp_services_configmap: Option<QualifiedName>,
    /// Honour the ssl-passthrough annotation
    #[arg(long)]
    pub enable_ssl_passthrough: bool,
    /// Also serve HTTP/3, on the UDP port with the number of each HTTPS port, and advertise it
    #[arg(long)]
    pub enable_http3: bool,
    /// The Service whose first port answers unmatched requests [default: a built-in 404]
    #[arg(long, value_name = "NAMESPACE/NAME")]
    pub default_backend_service: Option<QualifiedName>,
    /// The Secret for hosts without a certificate of their own [default: self-signed]
    #[arg(long, value_name = "NAMESPACE/NAME")]
    pub default_ssl_certificate: Option<QualifiedName>,
    /// Answer 503 for ExternalName Services
    #[arg(long)]
    pub disable_svc_external_name: bool,
    /// Prefer the endpoints that EndpointSlices hint at for this pod's zone or node
    #[arg(long)]
    pub enable_topology_aware_routing: bool,
    /// Refuse every Ingress that has spec.defaultBackend
    #[arg(long)]
    pub disable_catch_all: bool,
    /// Read ingress-nginx's annotations under this prefix; those under hawser.dev are always read
    #[arg(long, value_name = "PREFIX", default_value = AnnotationPrefix::USUAL)]
    pub annotations_prefix: AnnotationPrefix,
}

#[derive(Debug, Args)]
pub struct StatusFlags {
    /// Join the election, and as leader write our address to each Ingress
    #[arg(long, default_value_t = true)]
    pub update_status: bool,
    /// Take the address from this Service [default: the nodes that our pods run on]
    #[arg(long, value_name = "NAMESPACE/NAME", conflicts_with = "publish_status_address")]
    pub publish_service: Option<QualifiedName>,
    /// Write these IP addresses or DNS names
    #[arg(long, value_name = "ADDRESSES", value_delimiter = ',')]
    pub publish_status_address: Vec<Address>,
    /// Write the nodes' internal addresses even if they have external ones
    #[arg(long)]
    pub report_node_internal_ip_address: bool,
    /// Clear status when the last replica stops for good
    #[arg(long, default_value_t = true)]
    pub update_status_on_shutdown: bool,
    /// The Lease's name [default: hawser-<first class>-leader]
    #[arg(long, value_name = "NAME")]
    pub election_id: Option<Name>,
    /// How long a leader that has crashed keeps the Lease
    #[arg(long, value_name = "DURATION", default_value = "15s", value_parser = lease_duration)]
    pub election_ttl: Duration,
}

#[derive(Debug, Args)]
pub struct ProxyFlags {
    /// Where HTTP is served
    #[arg(long, value_name = "PORT", default_value_t = 80, value_parser = port)]
    pub http_port: u16,
    /// Where HTTPS is served
    #[arg(long, value_name = "PORT", default_value_t = 443, value_parser = port)]
    pub https_port: u16,
    /// Where /healthz, /readyz and /metrics are served
    #[arg(long, value_name = "PORT", default_value_t = 10254, value_parser = port)]
    pub healthz_port: u16,
    /// Keep accepting connections this long after SIGTERM
    #[arg(long, value_name = "DURATION", default_value = "0", value_parser = duration)]
    pub shutdown_grace_period: Duration,
    /// Then, and after a reload, let open requests finish for at most this long
    #[arg(long, value_name = "DURATION", default_value = "240s", value_parser = duration)]
    pub drain_timeout: Duration,
    /// HAProxy 3.4.7 or newer
    #[arg(long, value_name = "FILE", default_value = "haproxy")]
    pub haproxy: PathBuf,
    /// Where HAProxy's files and sockets go [default: a private temporary folder]
    #[arg(long, value_name = "FOLDER")]
    pub state_dir: Option<PathBuf>,
    /// Your own template for haproxy.cfg [default: built in]
    #[arg(long, value_name = "FILE")]
    pub template: Option<PathBuf>,
    /// False applies every change by reloading HAProxy
    #[arg(long, default_value_t = true)]
    pub dynamic_updates: bool,
}

#[derive(Debug, Args)]
pub struct WebhookFlags {
    /// Refuse edits that would close a route, at /validate on this address [default: off]
    #[arg(long, value_name = "[HOST]:PORT", value_parser = listening_address)]
    pub validating_webhook: Option<SocketAddr>,
    /// Its PEM certificate, read again as it changes [default: self-managed]
    #[arg(long, value_name = "FILE", requires = "validating_webhook_key")]
    pub validating_webhook_certificate: Option<PathBuf>,
    /// Its PEM key
    #[arg(long, value_name = "FILE", requires = "validating_webhook_certificate")]
    pub validating_webhook_key: Option<PathBuf>,
    /// The ValidatingWebhookConfiguration, and the Secret, of a self-managed certificate [default: hawser-<first class>-admission]
    #[arg(long, value_name = "NAME")]
    pub validating_webhook_name: Option<Name>,
}

#[derive(Debug, Args)]
pub struct LogFlags {
    /// Write a line for each request to standard output
    #[arg(long, default_value_t = true)]
    pub access_log: bool,
    /// Count requests in /metrics
    #[arg(long, default_value_t = true)]
    pub request_metrics: bool,
    /// Beyond this many series, a namespace's requests are counted with fewer labels
    #[arg(long, value_name = "COUNT", default_value_t = hawser_controller::telemetry::series_limit::DEFAULT_PER_NAMESPACE)]
    pub max_series_per_namespace: usize,
    /// Also export ingress-nginx's metric names and labels
    #[arg(long, alias = "enable-metrics")]
    pub ingress_nginx_metrics: bool,
    /// The format of Hawser's own log, on standard error, and of the access log
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    pub log_format: LogFormat,
    /// error, warn, info, debug or trace. A library logs only when named, as in info,kube=debug
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    pub log_level: LogFilter,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

impl From<LogFormat> for logging::Format {
    fn from(format: LogFormat) -> Self {
        match format {
            LogFormat::Text => Self::Text,
            LogFormat::Json => Self::Json,
        }
    }
}

impl RoutingFlags {
    pub fn translator_options(
        &self,
        cluster: &ClusterFlags,
    ) -> anyhow::Result<hawser_translate::Options> {
        Ok(hawser_translate::Options {
            namespace_selector: cluster.watch_namespace_selector.clone().unwrap_or_default(),
            disable_catch_all: self.disable_catch_all,
            annotation_prefix: self.annotations_prefix.clone(),
            default_backend: self.default_backend_service.clone(),
            default_certificate: self.default_ssl_certificate.clone(),

            allow_external_names: !self.disable_svc_external_name,
            topology_aware_routing: self.enable_topology_aware_routing,
            config_map: self.configmap.clone(),
            tcp_config_map: self.tcp_services_configmap.clone(),
            udp_config_map: self.udp_services_configmap.clone(),
            passthrough: self.enable_ssl_passthrough,
            http3: self.enable_http3,
            ..hawser_translate::Options::new(
                cluster.class_rules(),
                self_signed::default_certificate()?.into(),
            )
        })
    }
}

impl ClusterFlags {
    pub fn first_class(&self) -> &str {
        self.ingress_class.first().map_or("hawser", Name::as_str)
    }

    pub fn class_rules(&self) -> ClassRules {
        ClassRules {
            names: self.ingress_class.iter().map(Name::to_string).collect(),
            controller: self
                .controller_class
                .clone()
                .unwrap_or_else(|| format!("hawser.dev/{}", self.first_class())),
            take_classless: self.watch_ingress_without_class,
        }
    }

    /// The watched namespaces. Empty means all.
    pub fn namespaces(&self) -> Vec<Name> {
        let mut names: Vec<_> = self.watch_namespace.iter().flatten().cloned().collect();
        names.sort();
        names.dedup();
        names
    }
}
