# GET http://shared.example.test/app | from 10.1.2.3 -> first
# GET http://shared.example.test/extra -> second
# GET http://shared.example.test/nothing -> 403
# GET http://shared.example.test/nothing | from 10.1.2.3 -> 404
# delete Ingress first
# GET http://shared.example.test/app -> second
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: first
  namespace: conflict
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: 10.0.0.0/8
spec:
  ingressClassName: nginx
  rules:
  - host: shared.example.test
    http:
      paths:
      - path: /app
        pathType: Prefix
        backend:
          service:
            name: first
            port:
              number: 80
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: second
  namespace: conflict-other
spec:
  ingressClassName: nginx
  rules:
  - host: shared.example.test
    http:
      paths:
      - path: /app
        pathType: ImplementationSpecific
        backend:
          service:
            name: second
            port:
              number: 80
      - path: /extra
        pathType: Prefix
        backend:
          service:
            name: second
            port:
              number: 80
