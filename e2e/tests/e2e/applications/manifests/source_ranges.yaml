# GET http://prom.example.test/ | from 10.1.2.3 -> prometheus
# GET http://prom.example.test/ -> 401
# GET http://prom.example.test/ | as admin:test-only -> prometheus
# GET http://alerts.example.test/ | from 10.1.2.3 -> alertmanager
# GET http://alerts.example.test/ | from 2001:db8::1 -> alertmanager
# GET http://alerts.example.test/ | from 10.9.0.1 -> 403
# GET http://alerts.example.test/ | X-Forwarded-For: 10.1.2.3 -> 403
---
apiVersion: v1
kind: Secret
metadata:
  name: users
  namespace: source-ranges
stringData:
  auth: |
    admin:$apr1$testsalt$cZb4SoLZVXLNrgMKOcnQW1
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: prom
  namespace: source-ranges
  annotations:
    nginx.ingress.kubernetes.io/satisfy: any
    nginx.ingress.kubernetes.io/whitelist-source-range: 10.0.0.0/8
    nginx.ingress.kubernetes.io/auth-type: basic
    nginx.ingress.kubernetes.io/auth-secret: users
spec:
  ingressClassName: nginx
  rules:
  - host: prom.example.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: prometheus
            port:
              number: 9090
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: alerts
  namespace: source-ranges
  annotations:
    nginx.ingress.kubernetes.io/allowlist-source-range: |
      10.0.0.0/8,
      2001:db8::/32
    nginx.ingress.kubernetes.io/denylist-source-range: 10.9.0.0/16
spec:
  ingressClassName: nginx
  rules:
  - host: alerts.example.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: alertmanager
            port:
              number: 9093
