# absent none
# GET http://moved.example.test/a?b=1 -> 301 | < Location: https://new.example.test/welcome
# GET http://www.corp.example.test/a/ -> 308 | < Location: http://corp.example.test/a/
# GET http://corp.example.test/?x=1 -> 302 | < Location: http://corp.example.test/home
# GET http://corp.example.test/home -> corp
# GET http://legacy.example.test/a/b?c=1 -> 302 | < Location: https://new.example.test/a/b?c=1
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: moved
  namespace: redirects
  annotations:
    nginx.ingress.kubernetes.io/permanent-redirect: https://new.example.test/welcome
spec:
  ingressClassName: nginx
  rules:
  - host: moved.example.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: none
            port:
              number: 80
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: corp
  namespace: redirects
  annotations:
    nginx.ingress.kubernetes.io/from-to-www-redirect: 'true'
    nginx.ingress.kubernetes.io/app-root: /home
spec:
  ingressClassName: nginx
  rules:
  - host: corp.example.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: corp
            port:
              number: 80
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: legacy
  namespace: redirects
  annotations:
    nginx.ingress.kubernetes.io/rewrite-target: https://new.example.test/$1
spec:
  ingressClassName: nginx
  rules:
  - host: legacy.example.test
    http:
      paths:
      - path: /(.*)
        pathType: ImplementationSpecific
        backend:
          service:
            name: none
            port:
              number: 80
