# GET http://mixed.example.test/v12/items -> items
# GET http://mixed.example.test/status -> status
# GET http://mixed.example.test/docsearch -> site
# setting allow-cross-namespace-hosts true
# GET http://mixed.example.test/STATUSpage/x -> status
# GET http://mixed.example.test/docsearch -> docs
# GET http://mixed.example.test/v12/items -> items
# delete Ingress items
# GET http://mixed.example.test/STATUSpage/x -> site
# GET http://mixed.example.test/docsearch -> site
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: site
  namespace: regex-spread
spec:
  ingressClassName: nginx
  rules:
  - host: mixed.example.test
    http:
      paths:
      - path: /status
        pathType: Exact
        backend:
          service:
            name: status
            port:
              number: 80
      - path: /docs
        pathType: Prefix
        backend:
          service:
            name: docs
            port:
              number: 80
      - path: /
        pathType: Prefix
        backend:
          service:
            name: site
            port:
              number: 80
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: items
  namespace: regex-other
  annotations:
    nginx.ingress.kubernetes.io/use-regex: 'true'
spec:
  ingressClassName: nginx
  rules:
  - host: mixed.example.test
    http:
      paths:
      - path: /v[0-9]+/items
        pathType: ImplementationSpecific
        backend:
          service:
            name: items
            port:
              number: 80
