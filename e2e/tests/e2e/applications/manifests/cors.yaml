# OPTIONS http://api.example.test/x | Origin: https://app.example.test -> 204 | < Access-Control-Allow-Origin: https://app.example.test | < Access-Control-Allow-Credentials: true | < Access-Control-Allow-Methods: GET, POST | < Access-Control-Allow-Headers: Authorization,Content-Type | < Access-Control-Max-Age: 1728000
# GET http://api.example.test/x | Origin: https://pr1.preview.example.test -> api | < Access-Control-Allow-Origin: https://pr1.preview.example.test
# DELETE http://api.example.test/x | Origin: https://app.example.test -> api
# OPTIONS http://api.example.test/x | Origin: https://a.b.preview.example.test -> api | < Access-Control-Allow-Origin:
# GET http://api-typo.example.test/x | Origin: https://app.example.test -> api | < Access-Control-Allow-Origin: https://app.example.test
# GET http://api-typo.example.test/x | Origin: https://other.example.test -> api | < Access-Control-Allow-Origin:
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: api
  namespace: cors
  annotations:
    nginx.ingress.kubernetes.io/enable-cors: 'true'
    nginx.ingress.kubernetes.io/cors-allow-origin: https://app.example.test, https://*.preview.example.test
    nginx.ingress.kubernetes.io/cors-allow-methods: GET, POST
    nginx.ingress.kubernetes.io/cors-allow-headers: Authorization,Content-Type
spec:
  ingressClassName: nginx
  rules:
  - host: api.example.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: api
            port:
              number: 80
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: typo
  namespace: cors
  annotations:
    nginx.ingress.kubernetes.io/enable-cors: 'true'
    nginx.ingress.kubernetes.io/cors-allow-origin: https://app.example.test/
spec:
  ingressClassName: nginx
  rules:
  - host: api-typo.example.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: api
            port:
              number: 80
