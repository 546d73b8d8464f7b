# GKE's external passthrough load balancer.
controller:
  # The balancer learns from health checks which nodes have a pod, so both ends of a rollout wait.
  minReadySeconds: 20
  shutdownGracePeriod: 30
  topologySpreadConstraints:
    - {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, matchLabelKeys: [pod-template-hash]}
    - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, matchLabelKeys: [pod-template-hash]}
  service:
    # Keeps the client's address.
    externalTrafficPolicy: Local
    annotations:
      cloud.google.com/l4-rbs: enabled
    internal:
      # True adds a second load balancer, inside the VPC.
      enabled: false
      externalTrafficPolicy: Local
      annotations:
        networking.gke.io/load-balancer-type: Internal
