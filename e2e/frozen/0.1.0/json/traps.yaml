# From `check` in a cluster that has ingress-nginx's IngressClass.
traps:
- {kind: IngressClass, object: nginx, message: '*'}
