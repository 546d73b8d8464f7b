//! The traps of retiring ingress-nginx from a live cluster.

use std::collections::BTreeMap;

use hawser_k8s::Watchable;
use hawser_translate::{ClassRules, Options};
use k8s_openapi::api::admissionregistration::v1::ValidatingWebhookConfiguration;
use k8s_openapi::api::apps::v1::{DaemonSet, Deployment};
use k8s_openapi::api::core::v1::{PodTemplateSpec, Service};
use k8s_openapi::api::networking::v1::IngressClass;
use kube::Client;
use kube::api::ObjectMeta;

use super::predecessor::{CONTROLLER, Predecessor};
use super::report::Trap;
use crate::input::list;

const KEEP: &str = "add the annotation helm.sh/resource-policy: keep through the chart's values, and under Argo CD argocd.argoproj.io/sync-options: Prune=false,Delete=false";

#[derive(Default)]
pub struct Survey {
    pub traps: Vec<Trap>,
    pub notes: Vec<String>,
    predecessors: Vec<Predecessor>,
    /// Each IngressClass's controller.
    controllers: BTreeMap<String, String>,
}

pub async fn survey(client: &Client) -> Survey {
    let mut survey = Survey::default();
    for deployment in survey.all::<Deployment>(client).await {
        survey.examine_workload(
            "Deployment",
            &deployment.metadata,
            deployment.spec.as_ref().map(|spec| &spec.template),
        );
    }
    for daemon_set in survey.all::<DaemonSet>(client).await {
        survey.examine_workload(
            "DaemonSet",
            &daemon_set.metadata,
            daemon_set.spec.as_ref().map(|spec| &spec.template),
        );
    }
    for configuration in survey.all::<ValidatingWebhookConfiguration>(client).await {
        let mut webhooks = configuration.webhooks.iter().flatten();
        if webhooks.any(|webhook| {
            webhook.name.ends_with("nginx.ingress.kubernetes.io")
                && webhook.failure_policy.as_deref() != Some("Ignore")
        }) {
            let message = "once ingress-nginx's pods are gone, this webhook refuses every write to an Ingress; delete it before you stop them";
            survey.trap(
                "ValidatingWebhookConfiguration",
                &configuration.metadata,
                message.to_owned(),
            );
        }
    }
    for service in survey.all::<Service>(client).await {
        let loss = match service.spec.as_ref().and_then(|spec| spec.type_.as_deref()) {
            Some("LoadBalancer") => "the load balancer and its address",
            Some("NodePort") => "its node ports",
            _ => continue,
        };
        if is_ingress_nginx(&service.metadata) && !is_kept(&service.metadata) {
            let message =
                format!("uninstalling ingress-nginx deletes it, and with it {loss}; {KEEP}");
            survey.trap("Service", &service.metadata, message);
        }
    }
    for class in survey.all::<IngressClass>(client).await {
        let controller = class.spec.as_ref().and_then(|spec| spec.controller.as_deref());
        survey.controllers.extend(class.metadata.name.clone().zip(controller.map(str::to_owned)));
        if (controller == Some(CONTROLLER) || is_ingress_nginx(&class.metadata))
            && !is_kept(&class.metadata)
        {
            survey.trap(
                "IngressClass",
                &class.metadata,
                format!("uninstalling ingress-nginx deletes it; {KEEP}"),
            );
        }
    }
    survey
}

fn is_ingress_nginx(meta: &ObjectMeta) -> bool {
    meta.labels
        .as_ref()
        .and_then(|labels| labels.get("app.kubernetes.io/name"))
        .is_some_and(|name| name == "ingress-nginx")
}

fn is_kept(meta: &ObjectMeta) -> bool {
    let annotation =
        |name| meta.annotations.as_ref().and_then(|all| all.get(name)).map_or("", String::as_str);
    annotation("helm.sh/resource-policy") == "keep"
        || annotation("argocd.argoproj.io/sync-options").contains("Prune=false")
}

impl Survey {
    async fn all<K: Watchable>(&mut self, client: &Client) -> Vec<K> {
        list(client, None).await.unwrap_or_else(|_| {
            self.notes.push(format!(
                "{} cannot be listed, so their traps are not looked for",
                K::plural(&())
            ));
            Vec::new()
        })
    }

    fn trap(&mut self, kind: &'static str, meta: &ObjectMeta, message: String) {
        let object =
            Vec::from_iter([meta.namespace.as_deref(), meta.name.as_deref()].into_iter().flatten())
                .join("/");
        self.traps.push(Trap { kind, object, message });
    }

    /// If the workload runs ingress-nginx, notes it as a predecessor, along with the traps in its
    /// flags.
    fn examine_workload(
        &mut self,
        kind: &'static str,
        meta: &ObjectMeta,
        template: Option<&PodTemplateSpec>,
    ) {
        // The chart's default backend carries the same label as its controller.
        let is_labelled =
            is_ingress_nginx(meta) && !meta.name.as_deref().unwrap_or_default().contains("backend");
        let containers = template
            .and_then(|template| template.spec.as_ref())
            .into_iter()
            .flat_map(|spec| &spec.containers);
        let mut command_lines = containers.map(|container| {
            Vec::from_iter(container.command.iter().chain(&container.args).flatten().cloned())
        });
        let Some(arguments) = command_lines.find(|words| {
            is_labelled || words.iter().any(|word| word.ends_with("nginx-ingress-controller"))
        }) else {
            return;
        };
        let predecessor =
            Predecessor::new(&arguments, meta.namespace.as_deref().unwrap_or_default());
        if predecessor.clears_status() {
            let message = "its last pod blanks the address of every Ingress as it stops, and external-dns then deletes their records; add --update-status-on-shutdown=false to its arguments, and let that roll out first";
            self.trap(kind, meta, message.to_owned());
        }
        predecessor.objections().for_each(|message| self.trap(kind, meta, message));
        self.predecessors.push(predecessor);
    }

    /// How Hawser would run in place of each ingress-nginx, or of the one whose class the flags name.
    pub fn successors(&self, mut options: Options, is_class_given: bool) -> Vec<Options> {
        if is_class_given {
            let wanted = &options.classes;
            let named = self.predecessors.iter().find(|predecessor| {
                let ClassRules { names, controller, .. } = predecessor.classes();
                let is_served =
                    |name| names.contains(name) || self.controllers.get(name) == Some(&controller);
                wanted.controller == controller || wanted.names.iter().any(is_served)
            });
            return match named {
                Some(predecessor) => vec![predecessor.inherit_flags(options)],
                None => vec![options],
            };
        }
        if self.predecessors.is_empty() {
            options.classes.names.push("nginx".to_owned());
        }
        let mut successors = vec![options.clone()];
        for predecessor in &self.predecessors {
            let with_its_classes = Options { classes: predecessor.classes(), ..options.clone() };
            successors.push(predecessor.inherit_flags(with_its_classes));
        }
        successors
    }
}
