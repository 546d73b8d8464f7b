# MetalLB, with a pod on every node so that any of them can announce the address.
controller:
  kind: DaemonSet
  service:
    # Keeps the client's address.
    externalTrafficPolicy: Local
    annotations:
      # The name of one of your IPAddressPools. metallb.io/loadBalancerIPs picks an address instead.
      metallb.io/address-pool: default
