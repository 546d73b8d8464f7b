# Read-only rights for a Hawser outside the cluster that runs with --update-status=false.
apiVersion: v1
kind: ServiceAccount
metadata: {name: hawser-outside, namespace: kube-system}
---
# Kubernetes fills in a token that lasts until this Secret is deleted.
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: hawser-outside
  namespace: kube-system
  annotations: {kubernetes.io/service-account.name: hawser-outside}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: hawser-outside}
rules:
  - {apiGroups: [networking.k8s.io], resources: [ingresses, ingressclasses], verbs: [list, watch]}
  - {apiGroups: [""], resources: [services], verbs: [list, watch]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
  - {apiGroups: [""], resources: [secrets, configmaps], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: hawser-outside}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hawser-outside}
subjects: [{kind: ServiceAccount, name: hawser-outside, namespace: kube-system}]
