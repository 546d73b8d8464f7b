# What --enable-gateway-api needs beside rbac.yaml. These rights are read-only too.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: hawser-outside-gateway}
rules:
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gatewayclasses, gateways, listenersets, httproutes, grpcroutes, tlsroutes, tcproutes, udproutes,
      backendtlspolicies, referencegrants]
    verbs: [list, watch]
  - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: hawser-outside-gateway}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hawser-outside-gateway}
subjects: [{kind: ServiceAccount, name: hawser-outside, namespace: kube-system}]
