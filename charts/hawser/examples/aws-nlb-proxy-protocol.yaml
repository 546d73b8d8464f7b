# Adds the PROXY protocol to aws-nlb.yaml, for clients whose address the NLB cannot preserve, such as
# those that come through PrivateLink. Pass both files: -f aws-nlb.yaml -f aws-nlb-proxy-protocol.yaml
#
# The NLB then sends that header with its health checks too. Port 10254 takes them with or without it.
controller:
  config:
    use-proxy-protocol: "true"
    # Only the header of a peer in this range is believed. Set it to the NLB's subnets.
    proxy-real-ip-cidr: 10.0.0.0/8
  service:
    annotations:
      service.beta.kubernetes.io/aws-load-balancer-proxy-protocol: "*"
      # The peer must be the NLB and not the client, or its header would not be believed.
      service.beta.kubernetes.io/aws-load-balancer-target-group-attributes: preserve_client_ip.enabled=false,target_health_state.unhealthy.connection_termination.enabled=false
