# GET https://a.apps.example.test/ -> tenants | certificate tenants-tls
# GET http://a.b.apps.example.test/ -> 404
# GET http://apps.example.test/ -> 404
# GET https://own.apps.example.test/api -> own | certificate tenants-tls
# GET https://own.apps.example.test/other -> 404
# GET http://own.apps.example.test/api -> 308
# GET https://fb.apps.example.test/other -> fallback
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: tenants
  namespace: wildcard
spec:
  ingressClassName: nginx
  tls:
  - hosts:
    - '*.apps.example.test'
    secretName: tenants-tls
  rules:
  - host: '*.apps.example.test'
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: tenants
            port:
              number: 80
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: own
  namespace: wildcard
spec:
  ingressClassName: nginx
  rules:
  - host: own.apps.example.test
    http:
      paths:
      - path: /api
        pathType: Prefix
        backend:
          service:
            name: own
            port:
              number: 80
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: fb
  namespace: wildcard
spec:
  ingressClassName: nginx
  defaultBackend:
    service:
      name: fallback
      port:
        number: 80
  rules:
  - host: fb.apps.example.test
    http:
      paths:
      - path: /api
        pathType: Prefix
        backend:
          service:
            name: own
            port:
              number: 80
