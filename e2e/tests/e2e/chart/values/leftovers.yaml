# Kept since the days of an older chart, with keys that no longer mean anything or never did.
nodeSelector: {pool: edge}
podSecurityPolicy: {enabled: false}
controller:
  kind: DaemonSet
  replicas: 3
  daemonset: {useHostPort: true}
  stats: {enabled: true}
  serviceMonitor: {enabled: true}
  enableMimalloc: true
  image: {runAsUser: 101}
  autoscaling: {enabled: true}
  terminationGracePeriodSeconds: 0
  podAnnotations:
  tolerations: {}
  extraArgs: []
  hostPort: {enabled: yes}
  service:
    omitClusterIP: true
    externalTraficPolicy: Local
    loadBalancerIP:
    internal: {enabled: true}
  metrics:
    serviceMonitor: {enabled: true, interval: 10s}
defaultBackend:
  replicas: 2
