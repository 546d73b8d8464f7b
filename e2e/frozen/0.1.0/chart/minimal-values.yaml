# The switches that leave objects out.
rbac: {create: false}
controller:
  image: {repository: registry.test/hawser, tag: v1}
  replicaCount: 3
  maxUnavailable: 2
  reportNodeInternalIp: true
  ingressClassResource: {enabled: false}
  admissionWebhooks: {enabled: false}
  publishService: {enabled: false}
  service: {enabled: false}
