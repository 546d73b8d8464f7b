# As a tool writes it that quotes every value.
controller:
  replicaCount: "3"
  hostNetwork: "false"
  allowSnippetAnnotations: "false"
  watchIngressWithoutClass: "True"
  ingressClassResource: {default: "true"}
  admissionWebhooks: {enabled: "false"}
  autoscaling: {enabled: "false", minReplicas: "1"}
  containerSecurityContext: {readOnlyRootFilesystem: "true", runAsUser: "1000650000"}
  service:
    enableHttp: "false"
    allocateLoadBalancerNodePorts: "false"
    ports: {https: "8443"}
  metrics:
    enabled: "true"
    serviceMonitor: {enabled: "true", honorLabels: "false"}
defaultBackend: {enabled: "false"}
rbac: {create: "true", scope: "false"}
