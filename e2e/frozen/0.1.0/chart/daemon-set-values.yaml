# The values that cannot be combined with those of deployment-values.yaml.
fullnameOverride: inner
rbac: {scope: true}
serviceAccount: {create: false}
controller:
  image: {repository: registry.test/hawser, tag: v1}
  kind: DaemonSet
  hostNetwork: true
  scope: {enabled: true, namespace: "shop,blog"}
  service: {type: NodePort, enableHttp: false, appProtocol: false}
