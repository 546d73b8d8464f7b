image: ""
balancerClass: ""
controller:
  replicaCount: 1
  extraArgs: {}
  service: {annotations: {}}
  ingressClassResource: {annotations: {}}
  admissionWebhooks: {enabled: true}
