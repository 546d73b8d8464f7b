# restart --enable-ssl-passthrough
# GET https://argocd.example.test/ -> argocd-server-ip | certificate pod.test | > X-Forwarded-For: | < Strict-Transport-Security:
# GET http://argocd.example.test/applications -> 308 | < Location: https://argocd.example.test/applications
# restart --enable-ssl-passthrough=false
# GET https://argocd.example.test/ -> 403 | certificate Hawser default certificate
# GET https://argocd.example.test/ | from 10.1.2.3 -> argocd-server | > :tls: *
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: argocd
  namespace: argocd-passthrough
  annotations:
    nginx.ingress.kubernetes.io/ssl-passthrough: 'true'
    nginx.ingress.kubernetes.io/force-ssl-redirect: 'true'
    nginx.ingress.kubernetes.io/backend-protocol: HTTPS
    nginx.ingress.kubernetes.io/whitelist-source-range: 10.0.0.0/8
spec:
  ingressClassName: nginx
  rules:
  - host: argocd.example.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: argocd-server
            port:
              name: https
