# GET http://ab.example.test/ -> app
# GET http://ab.example.test/ | X-Group: insider -> app-canary
# GET http://ab.example.test/ | X-Group: always -> app
# GET http://ab.example.test/ | Cookie: beta=always -> app-canary
# GET http://ab.example.test/ | X-Group: insider | Cookie: beta=never -> app-canary
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: app
  namespace: flagger-ab
spec:
  ingressClassName: nginx
  rules:
  - host: ab.example.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: app
            port:
              number: 80
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: app-canary
  namespace: flagger-ab
  annotations:
    nginx.ingress.kubernetes.io/canary: 'true'
    nginx.ingress.kubernetes.io/canary-weight: '0'
    nginx.ingress.kubernetes.io/canary-by-header: X-Group
    nginx.ingress.kubernetes.io/canary-by-header-value: insider
    nginx.ingress.kubernetes.io/canary-by-cookie: beta
spec:
  ingressClassName: nginx
  rules:
  - host: ab.example.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: app-canary
            port:
              number: 80
