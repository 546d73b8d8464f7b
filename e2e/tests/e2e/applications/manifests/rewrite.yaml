# GET http://rw.example.test/api -> api | path / | > X-Forwarded-Prefix: /api
# GET http://rw.example.test/API/Users?x=1 -> api | path /Users?x=1
# GET http://rw.example.test/api/a%2Fb -> api | path /a/b
# GET http://rw.example.test/apix -> 404
# GET http://rw.example.test/old/a/b?q=1 -> old | path /?q=1
# GET http://rw.example.test/older -> old | path /
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: api
  namespace: rewrite
  annotations:
    nginx.ingress.kubernetes.io/use-regex: 'true'
    nginx.ingress.kubernetes.io/rewrite-target: /$2
    nginx.ingress.kubernetes.io/x-forwarded-prefix: /api
spec:
  ingressClassName: nginx
  rules:
  - host: rw.example.test
    http:
      paths:
      - path: /api(/|$)(.*)
        pathType: ImplementationSpecific
        backend:
          service:
            name: api
            port:
              number: 80
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: old
  namespace: rewrite
  annotations:
    nginx.ingress.kubernetes.io/rewrite-target: /
spec:
  ingressClassName: nginx
  rules:
  - host: rw.example.test
    http:
      paths:
      - path: /old
        pathType: Prefix
        backend:
          service:
            name: old
            port:
              number: 80
