# Each Gateway gets a Service in Hawser's namespace.
- op: add
  path: /rules/-
  value:
    apiGroups: [""]
    resources: [services]
    verbs: [create, patch, delete]
