# A Network Load Balancer that sends straight to pods. Needs the AWS Load Balancer Controller.
#
# An NLB acts on a new or removed target late. To make a rollout wait until new pods really get
# traffic, also label the namespace elbv2.k8s.aws/pod-readiness-gate-inject=enabled.
#
# For the PROXY protocol, add aws-nlb-proxy-protocol.yaml.
controller:
  # Old pods stay until the balancer has had time to find the new ones,
  minReadySeconds: 60
  # and go on accepting until it has had time to drop them.
  shutdownGracePeriod: 60
  terminationGracePeriodSeconds: 310
  # All at once, or a rollout would take a minute for each replica.
  updateStrategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 100%, maxUnavailable: 0}
  topologySpreadConstraints:
    - {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, matchLabelKeys: [pod-template-hash]}
    - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, matchLabelKeys: [pod-template-hash]}
  service:
    loadBalancerClass: service.k8s.aws/nlb
    annotations:
      service.beta.kubernetes.io/aws-load-balancer-scheme: internet-facing
      service.beta.kubernetes.io/aws-load-balancer-nlb-target-type: ip
      service.beta.kubernetes.io/aws-load-balancer-attributes: load_balancing.cross_zone.enabled=true
      # A draining pod fails its health check, and must keep its open connections.
      service.beta.kubernetes.io/aws-load-balancer-target-group-attributes: preserve_client_ip.enabled=true,target_health_state.unhealthy.connection_termination.enabled=false
      service.beta.kubernetes.io/aws-load-balancer-healthcheck-protocol: http
      service.beta.kubernetes.io/aws-load-balancer-healthcheck-port: "10254"
      service.beta.kubernetes.io/aws-load-balancer-healthcheck-path: /readyz
      service.beta.kubernetes.io/aws-load-balancer-healthcheck-interval: "10"
      service.beta.kubernetes.io/aws-load-balancer-healthcheck-healthy-threshold: "2"
      service.beta.kubernetes.io/aws-load-balancer-healthcheck-unhealthy-threshold: "2"
