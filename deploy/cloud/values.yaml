# What `make manifests` gives the chart for hawser.yaml.
controller:
  # A cloud's load balancer learns from health checks which nodes have a pod.
  minReadySeconds: 10
  shutdownGracePeriod: 30
  service:
    # Keeps the client's address.
    externalTrafficPolicy: Local
