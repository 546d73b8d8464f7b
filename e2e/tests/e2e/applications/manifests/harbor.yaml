# GET https://harbor.example.test/v2/ -> core
# GET https://harbor.example.test/v2 -> core
# GET https://harbor.example.test/v2x -> portal
# GET https://harbor.example.test/api/v2.0/projects/p/repositories/a%252Fb -> core | path /api/v2.0/projects/p/repositories/a%252Fb
# PATCH https://harbor.example.test/v2/p/blobs/uploads/1 | streamed 5000000 -> core | body 5000000
# GET http://harbor.example.test/v2/ -> 308 | < Location: https://harbor.example.test/v2/
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: harbor
  namespace: harbor
  annotations:
    ingress.kubernetes.io/proxy-body-size: '0'
    nginx.ingress.kubernetes.io/ssl-redirect: 'true'
    nginx.ingress.kubernetes.io/proxy-body-size: '0'
spec:
  ingressClassName: nginx
  tls:
  - hosts:
    - harbor.example.test
    secretName: harbor-tls
  rules:
  - host: harbor.example.test
    http:
      paths:
      - path: /api/
        pathType: Prefix
        backend:
          service:
            name: core
            port:
              number: 80
      - path: /service/
        pathType: Prefix
        backend:
          service:
            name: core
            port:
              number: 80
      - path: /v2/
        pathType: Prefix
        backend:
          service:
            name: core
            port:
              number: 80
      - path: /c/
        pathType: Prefix
        backend:
          service:
            name: core
            port:
              number: 80
      - path: /
        pathType: Prefix
        backend:
          service:
            name: portal
            port:
              number: 80
