# GET http://files.example.test/a -> nas | > Host: nas.example.test | > X-Forwarded-Host: files.example.test
# GET http://files.example.test/a | x-status: 302 | x-reply: Location: http://nas.example.test:8080/login -> 302 | < Location: http://files.example.test/login
# GET http://maint.example.test/a | x-status: 502 -> 502 | pod errors | path / | > X-Code: 502 | > X-Original-URI: /a
# GET http://maint.example.test/a | x-status: 404 -> 404 | pod site
# empty site
# GET http://maint.example.test/a -> 503 | pod errors | > X-Code: 503
---
apiVersion: v1
kind: Service
metadata:
  name: nas
  namespace: external-name
spec:
  type: ExternalName
  externalName: nas.example.test
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: files
  namespace: external-name
  annotations:
    nginx.ingress.kubernetes.io/upstream-vhost: nas.example.test
    nginx.ingress.kubernetes.io/proxy-redirect-from: http://nas.example.test:8080/
    nginx.ingress.kubernetes.io/proxy-redirect-to: http://files.example.test/
spec:
  ingressClassName: nginx
  rules:
  - host: files.example.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: nas
            port:
              number: 8080
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: maint
  namespace: external-name
  annotations:
    nginx.ingress.kubernetes.io/custom-http-errors: 502,503
    nginx.ingress.kubernetes.io/default-backend: errors
spec:
  ingressClassName: nginx
  rules:
  - host: maint.example.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: site
            port:
              number: 80
