- op: add
  path: /rules/-
  value:
    apiGroups: [gateway.networking.k8s.io]
    resources: [gatewayclasses]
    verbs: [list, watch]
- op: add
  path: /rules/-
  value:
    apiGroups: [gateway.networking.k8s.io]
    resources: [gatewayclasses/status]
    verbs: [patch]
# A listener may admit routes by their namespaces' labels.
- op: add
  path: /rules/-
  value:
    apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
- op: add
  path: /rules/-
  value:
    apiGroups: [gateway.networking.k8s.io]
    resources: [gateways, listenersets, httproutes, grpcroutes, tlsroutes, tcproutes, udproutes, backendtlspolicies, referencegrants]
    verbs: [list, watch]
- op: add
  path: /rules/-
  value:
    apiGroups: [gateway.networking.k8s.io]
    resources: [gateways/status, listenersets/status, httproutes/status, grpcroutes/status,
      tlsroutes/status, tcproutes/status, udproutes/status, backendtlspolicies/status]
    verbs: [patch]
