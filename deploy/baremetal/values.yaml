# What `make manifests` gives the chart for hawser.yaml.
controller:
  service:
    type: NodePort
  # Publish the nodes' addresses: this Service has only a cluster IP.
  publishService:
    enabled: false
