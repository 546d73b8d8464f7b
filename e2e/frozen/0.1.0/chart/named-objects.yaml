# What `helm template prod -n edge -f named-values.yaml` gave.
PodDisruptionBudget edge/prod-hawser:
  spec:
    selector:
      matchLabels: {hawser.dev/controller: prod-hawser}
ServiceAccount edge/prod-hawser: {}
Secret edge/prod-hawser-admission.edge: {}
ConfigMap edge/prod-hawser: {}
ConfigMap edge/prod-hawser-tcp: {}
ConfigMap edge/prod-hawser-add-headers: {}
ConfigMap edge/prod-hawser-proxy-set-headers: {}
ConfigMap edge/prod-hawser-dashboard: {}
ClusterRole prod-hawser:edge: {}
ClusterRoleBinding prod-hawser:edge: {}
Role edge/prod-hawser: {}
RoleBinding edge/prod-hawser: {}
Service edge/prod-hawser-metrics:
  spec:
    selector: {hawser.dev/controller: prod-hawser}
Service edge/prod-hawser:
  spec:
    selector: {hawser.dev/controller: prod-hawser}
Service edge/prod-hawser-internal:
  spec:
    selector: {hawser.dev/controller: prod-hawser}
Service edge/prod-hawser-webhook:
  spec:
    selector: {hawser.dev/controller: prod-hawser}
Deployment edge/prod-hawser:
  spec:
    selector:
      matchLabels: {hawser.dev/controller: prod-hawser}
    template:
      metadata:
        labels: {app.kubernetes.io/component: controller, app.kubernetes.io/instance: prod, app.kubernetes.io/name: hawser,
          hawser.dev/controller: prod-hawser}
      spec:
        containers:
        - name: controller
          args: [--configmap=edge/prod-hawser, --controller-class=hawser.dev/hawser, --drain-timeout=240, --election-id=hawser-hawser-leader,
            --healthz-port=10254, --http-port=80, --https-port=443, --ingress-class=hawser, --publish-service=edge/prod-hawser,
            --shutdown-grace-period=10, --state-dir=/run/hawser/state, --tcp-services-configmap=edge/prod-hawser-tcp,
            '--validating-webhook=:8443', --validating-webhook-name=prod-hawser-admission.edge]
          ports:
          - {name: http, containerPort: 80}
          - {name: https, containerPort: 443}
          - {name: metrics, containerPort: 10254}
          - {name: admission, containerPort: 8443}
          - {name: 5432-tcp, containerPort: 5432}
HorizontalPodAutoscaler edge/prod-hawser: {}
IngressClass hawser: {}
ValidatingWebhookConfiguration prod-hawser-admission.edge: {}
PrometheusRule edge/prod-hawser: {}
ServiceMonitor edge/prod-hawser:
  spec:
    selector:
      matchLabels: {hawser.dev/metrics: prod-hawser}
