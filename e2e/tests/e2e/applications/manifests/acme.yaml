# absent site-tls
# GET http://acme.example.test/.well-known/acme-challenge/tok123 -> solver
# GET http://acme.example.test/.well-known/acme-challenge/other -> 308
# GET https://acme.example.test/ -> 403 | certificate Hawser default certificate
# GET https://acme.example.test/ | from 10.1.2.3 -> site
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: site
  namespace: acme
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: 10.0.0.0/8
spec:
  ingressClassName: nginx
  tls:
  - hosts:
    - acme.example.test
    secretName: site-tls
  rules:
  - host: acme.example.test
    http:
      paths:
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
  name: solver
  namespace: acme
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: 0.0.0.0/0,::/0
spec:
  ingressClassName: nginx
  rules:
  - host: acme.example.test
    http:
      paths:
      - path: /.well-known/acme-challenge/tok123
        pathType: ImplementationSpecific
        backend:
          service:
            name: solver
            port:
              number: 8089
