# GET http://plain.example.test/a?b=1 | X-Forwarded-For: 203.0.113.9 | X-Forwarded-Proto: https | X_Under: 1 | Proxy: x -> web | path /a?b=1 | > X-Forwarded-For: 192.0.2.10 | > X-Original-Forwarded-For: 203.0.113.9 | > X-Forwarded-Proto: http | > X_Under: | > Proxy: | < Server: hawser
# GET http://plain.example.test/ | X-Request-ID: abc -> web | > X-Request-ID: abc
# GET https://plain.example.test/ -> web | certificate Hawser default certificate | < Strict-Transport-Security: *
# POST http://plain.example.test/ | body 1048576 -> web
# POST http://plain.example.test/ | Content-Length: 1048577 -> 413
# GET http://unknown.example.test/ -> 404
# GET http://unknown.example.test/healthz -> 200
# empty web
# GET http://plain.example.test/ -> 503
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  namespace: plain
spec:
  ingressClassName: nginx
  rules:
  - host: plain.example.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: web
            port:
              number: 80
