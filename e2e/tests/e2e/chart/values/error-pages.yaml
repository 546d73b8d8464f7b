# A home cluster with its own error pages, and a network that denies by default.
controller:
  ingressClassResource: {name: nginx, default: true}
  config: {custom-http-errors: "404,503"}
  networkPolicy: {enabled: true}
  scope: {namespaceSelector: "exposure in (public,partner)"}
  metrics: {enabled: true}
defaultBackend:
  enabled: true
  image: {repository: registry.example/error-pages, tag: 3.3.1}
  replicaCount: 2
  extraArgs: {theme: plain, verbose: ""}
  extraEnvs: [{name: SHOW_DETAILS, value: "false"}]
  extraConfigMaps: [{name: pages, data: {404.html: Not here}}]
  extraVolumes: [{name: pages, configMap: {name: pages}}]
  extraVolumeMounts: [{name: pages, mountPath: /www}]
  resources: {requests: {cpu: 5m}}
  readinessProbe: {periodSeconds: 2}
  networkPolicy: {enabled: true}
tcp:
  22: git/shell:22
