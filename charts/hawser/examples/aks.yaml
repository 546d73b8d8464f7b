# Azure's load balancer, on AKS.
controller:
  # The balancer learns from health probes which nodes have a pod, so both ends of a rollout wait.
  minReadySeconds: 20
  shutdownGracePeriod: 30
  topologySpreadConstraints:
    - {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, matchLabelKeys: [pod-template-hash]}
    - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, matchLabelKeys: [pod-template-hash]}
  service:
    # Keeps the client's address, and makes Azure probe kube-proxy's health port.
    externalTrafficPolicy: Local
    internal:
      # True adds a second load balancer, inside the virtual network.
      enabled: false
      externalTrafficPolicy: Local
      annotations:
        service.beta.kubernetes.io/azure-load-balancer-internal: "true"
