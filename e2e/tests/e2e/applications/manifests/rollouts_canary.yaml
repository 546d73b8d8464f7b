# GET http://shop.example.test/ | times 200 -> 10-80 shop-canary + 120-190 shop-stable
# GET http://shop.example.test/ | X-Canary: always | times 10 -> shop-canary
# GET http://shop.example.test/ | X-Canary: never | times 30 -> shop-stable
# GET http://shop-alt.example.test/ | times 50 -> shop-stable
# POST http://shop.example.test/ | body 2097152 | X-Canary: always -> shop-canary
# empty shop-stable
# GET http://shop.example.test/ | X-Canary: never -> 503
# GET http://shop.example.test/ | X-Canary: always -> shop-canary
# pods shop-stable 1
# empty shop-canary
# GET http://shop.example.test/ | X-Canary: always -> shop-stable
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop
  namespace: rollouts-canary
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: 8m
spec:
  ingressClassName: nginx
  rules:
  - host: shop.example.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: shop-stable
            port:
              number: 80
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop-alt
  namespace: rollouts-canary
spec:
  ingressClassName: nginx
  rules:
  - host: shop-alt.example.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: shop-stable
            port:
              number: 80
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop-canary
  namespace: rollouts-canary
  annotations:
    nginx.ingress.kubernetes.io/canary: 'true'
    nginx.ingress.kubernetes.io/canary-weight: '20'
    nginx.ingress.kubernetes.io/canary-by-header: X-Canary
spec:
  ingressClassName: nginx
  rules:
  - host: shop.example.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: shop-canary
            port:
              number: 80
