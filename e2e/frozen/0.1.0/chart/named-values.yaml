# Only the image, which is required, and the switches that add objects. Everything has its default name.
tcp: {5432: databases/postgres:5432}
controller:
  image: {repository: registry.test/hawser}
  addHeaders: {X-A: a}
  proxySetHeaders: {X-B: b}
  autoscaling: {enabled: true}
  service: {internal: {enabled: true, annotations: {internal: "true"}}}
  metrics:
    enabled: true
    serviceMonitor: {enabled: true}
    prometheusRule: {enabled: true}
    dashboard: {enabled: true}
