# The input of the reports in this folder.
apiVersion: v1
kind: ConfigMap
metadata: {name: ingress-nginx-controller, namespace: edge}
data: {use-geoip2: "true"}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: 10.0.0.0/8
    nginx.ingress.kubernetes.io/proxy-read-timeout: soon
spec:
  ingressClassName: nginx
  tls: [{hosts: [shop.test], secretName: tls}]
  rules:
  - host: shop.test
    http: {paths: [{path: /cart, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: late, namespace: other}
spec:
  ingressClassName: nginx
  rules:
  - host: shop.test
    http: {paths: [{path: /cart, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: blog}
spec:
  ingressClassName: nginx
  rules:
  - host: blog.test
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
