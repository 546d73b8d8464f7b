# GET http://longhorn.example.test/ -> 401 | < WWW-Authenticate: Basic realm="Storage admins"
# GET http://longhorn.example.test/ | as admin:wrong -> 401
# GET http://longhorn.example.test/ | as admin:test-only -> frontend | > Authorization:
# delete Secret ui-users
# GET http://longhorn.example.test/ | as admin:test-only -> 503
---
apiVersion: v1
kind: Secret
metadata:
  name: ui-users
  namespace: longhorn
stringData:
  auth: |
    admin:$apr1$testsalt$cZb4SoLZVXLNrgMKOcnQW1
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: longhorn
  namespace: longhorn
  annotations:
    nginx.ingress.kubernetes.io/auth-type: basic
    nginx.ingress.kubernetes.io/auth-secret: ui-users
    nginx.ingress.kubernetes.io/auth-realm: Storage admins
    nginx.ingress.kubernetes.io/proxy-body-size: 10000m
spec:
  ingressClassName: nginx
  rules:
  - host: longhorn.example.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: frontend
            port:
              number: 80
