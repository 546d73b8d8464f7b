# GET http://login.example.test/login | times 13 | from 192.0.2.10 -> 11 auth + 2 503
# GET http://login.example.test/reset -> 503
# GET http://login.example.test/login | from 192.0.2.11 -> auth
# GET http://login.example.test/login | times 20 | from 10.1.2.3 -> auth
# wait
# GET http://login.example.test/reset -> auth
# GET http://login.example.test/reset -> 503
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: login
  namespace: rate-limit
  annotations:
    nginx.ingress.kubernetes.io/limit-rpm: '2'
    nginx.ingress.kubernetes.io/limit-whitelist: 10.0.0.0/8
spec:
  ingressClassName: nginx
  rules:
  - host: login.example.test
    http:
      paths:
      - path: /login
        pathType: Prefix
        backend:
          service:
            name: auth
            port:
              number: 80
      - path: /reset
        pathType: Prefix
        backend:
          service:
            name: auth
            port:
              number: 80
