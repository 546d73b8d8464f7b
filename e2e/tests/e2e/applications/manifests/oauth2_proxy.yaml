# GET https://dash.example.test/a?b=c -> 302 | < Location: https://dash.example.test/oauth2/start?rd=%2Fa%3Fb%3Dc
# POST https://dash.example.test/a | body 5 | Cookie: s=1 | x-auth-status: 202 | x-auth-reply: X-Auth-Request-Email: u@example.test | X-Auth-Request-User: root -> dash | method POST | > X-Auth-Request-Email: u@example.test | > X-Auth-Request-User: | at auth: path /oauth2/auth | at auth: method GET | at auth: body 0 | at auth: > Cookie: s=1 | at auth: > X-Original-Method: POST | at auth: > X-Original-URL: https://dash.example.test/a
# GET https://dash.example.test/ | x-auth-status: 403 -> 403
# GET https://dash.example.test/ | x-auth-status: 302 -> 500
# GET https://dash.example.test/oauth2/start -> oauth2-proxy | at auth: times 0
# GET http://dash.example.test/a -> 308 | at auth: times 0
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: dash
  namespace: oauth2-proxy
  annotations:
    nginx.ingress.kubernetes.io/auth-url: http://oauth2-proxy.oauth2-proxy.svc.cluster.local:4180/oauth2/auth
    nginx.ingress.kubernetes.io/auth-signin: https://$host/oauth2/start?rd=$escaped_request_uri
    nginx.ingress.kubernetes.io/auth-response-headers: X-Auth-Request-User, X-Auth-Request-Email
    nginx.ingress.kubernetes.io/proxy-buffer-size: 16k
spec:
  ingressClassName: nginx
  tls:
  - hosts:
    - dash.example.test
    secretName: dash-tls
  rules:
  - host: dash.example.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: dash
            port:
              number: 80
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: login
  namespace: oauth2-proxy
  annotations:
    nginx.ingress.kubernetes.io/proxy-buffer-size: 16k
spec:
  ingressClassName: nginx
  rules:
  - host: dash.example.test
    http:
      paths:
      - path: /oauth2
        pathType: Prefix
        backend:
          service:
            name: oauth2-proxy
            port:
              number: 4180
