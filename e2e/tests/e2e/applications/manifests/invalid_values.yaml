# POST http://bad-size.example.test/ | body 2097152 -> web
# GET http://bad-cidr.example.test/ -> web
# GET http://bad-cidr.example.test/ | from 10.1.2.3 -> 403
# GET http://bad-redirect.example.test/a?b=1 -> 301 | < Location: https://new.example.test/a?b=1
# GET http://bad-auth.example.test/ -> 302 | at auth: > X-Auth-Request-Redirect: %2F
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: bad-size
  namespace: invalid-values
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: 100Mi
    nginx.ingress.kubernetes.io/client-max-body-size: 100m
    nginx.ingress.kubernetes.io/proxy-read-timeout: 1800s
spec:
  ingressClassName: nginx
  rules:
  - host: bad-size.example.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: web
            port:
              number: 80
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: bad-cidr
  namespace: invalid-values
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: 192.0.2.0/24,
spec:
  ingressClassName: nginx
  rules:
  - host: bad-cidr.example.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: web
            port:
              number: 80
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: bad-redirect
  namespace: invalid-values
  annotations:
    nginx.ingress.kubernetes.io/permanent-redirect: https://new.example.test$request_uri
spec:
  ingressClassName: nginx
  rules:
  - host: bad-redirect.example.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: web
            port:
              number: 80
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: bad-auth
  namespace: invalid-values
  annotations:
    nginx.ingress.kubernetes.io/auth-url: http://auth.invalid-values.svc.cluster.local/check
    nginx.ingress.kubernetes.io/auth-signin: https://sso.example.test/start
    nginx.ingress.kubernetes.io/auth-request-redirect: $escaped_request_uri
spec:
  ingressClassName: nginx
  rules:
  - host: bad-auth.example.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: web
            port:
              number: 80
