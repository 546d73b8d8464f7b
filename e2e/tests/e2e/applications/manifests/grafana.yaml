# GET http://grafana.example.test/d/abc/?x=1 -> 308 | < Location: https://grafana.example.test/d/abc/?x=1
# GET https://grafana.example.test/login -> grafana | certificate grafana-tls | < Strict-Transport-Security: max-age=31536000; includeSubDomains
# websocket https://grafana.example.test/api/live/ws
# delete Secret grafana-tls
# GET https://grafana.example.test/ -> grafana | certificate Hawser default certificate
# GET http://grafana.example.test/ -> 308
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: grafana
  namespace: grafana
  annotations:
    kubernetes.io/ingress.class: nginx
    cert-manager.io/cluster-issuer: acme
    external-dns.alpha.kubernetes.io/ttl: '120'
spec:
  tls:
  - hosts:
    - grafana.example.test
    secretName: grafana-tls
  rules:
  - host: grafana.example.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: grafana
            port:
              name: service
