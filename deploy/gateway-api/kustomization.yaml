# Adds Gateway API, whose CRDs must be installed first. `make lint` checks that this gives what the chart's
# gatewayAPI.enabled does.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  # Or ../baremetal. Set the image in that folder's kustomization.yaml.
  - ../cloud
  - gatewayclass.yaml
patches:
  - {path: flags.yaml, target: {kind: Deployment, name: hawser}}
  - {path: cluster-rights.yaml, target: {kind: ClusterRole, name: "hawser:hawser"}}
  - {path: namespace-rights.yaml, target: {kind: Role, name: hawser}}
