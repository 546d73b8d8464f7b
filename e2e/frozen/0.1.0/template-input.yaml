# With site.yaml, these give every variable in template-variables.yaml a value.
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  use-forwarded-headers: "true"
  use-gzip: "true"
  gzip-types: text/html
  hide-headers: X-Hidden
  block-cidrs: 192.0.2.0/24
  limit-req-status-code: "429"
  proxy-read-timeout: "61"
  client-header-timeout: "62"
  client-body-timeout: "63"
---
apiVersion: v1
kind: ConfigMap
metadata: {name: tcp}
data: {"5432": "default/web:80:PROXY"}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: site}
spec:
  defaultBackend: {service: {name: web, port: {number: 80}}}
