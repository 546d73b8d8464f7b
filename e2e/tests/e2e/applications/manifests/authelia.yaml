# GET https://wiki.example.test/page -> 302 | < Location: https://sso.example.test?rm=GET&rd=https://wiki.example.test%2Fpage
# PUT https://wiki.example.test/page | x-auth-status: 200 | x-auth-reply: Remote-User: u1 | Remote-Groups: x -> wiki | > Remote-User: u1 | > Remote-Groups: | at auth: path /api/verify | at auth: > X-Forwarded-Method: PUT | at auth: > X-Original-URI: /page | at auth: > X-Scheme: https | at auth: > X-Forwarded-Proto:
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: wiki
  namespace: authelia
  annotations:
    nginx.ingress.kubernetes.io/auth-url: http://sso.authelia.svc.cluster.local:9091/api/verify
    nginx.ingress.kubernetes.io/auth-method: GET
    nginx.ingress.kubernetes.io/auth-signin: https://sso.example.test?rm=$request_method
    nginx.ingress.kubernetes.io/auth-response-headers: Remote-User,Remote-Groups
    nginx.ingress.kubernetes.io/auth-snippet: |
      proxy_set_header X-Forwarded-Method $request_method;
spec:
  ingressClassName: nginx
  tls:
  - hosts:
    - wiki.example.test
    secretName: wiki-tls
  rules:
  - host: wiki.example.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: wiki
            port:
              number: 3000
