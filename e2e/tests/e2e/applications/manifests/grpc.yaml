# GRPC https://grpc.example.test/ -> 20 messages
# GET https://grpc.example.test/ -> api | > :tls:
# GET https://console.example.test/ -> console | > :tls: * | > :sni:
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: api
  namespace: grpc
  annotations:
    nginx.ingress.kubernetes.io/backend-protocol: GRPC
    nginx.ingress.kubernetes.io/proxy-read-timeout: '3600'
    nginx.ingress.kubernetes.io/proxy-send-timeout: '3600'
    nginx.ingress.kubernetes.io/proxy-body-size: '0'
spec:
  ingressClassName: nginx
  tls:
  - hosts:
    - grpc.example.test
    secretName: api-tls
  rules:
  - host: grpc.example.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: api
            port:
              number: 9000
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: console
  namespace: grpc
  annotations:
    nginx.ingress.kubernetes.io/backend-protocol: HTTPS
    nginx.ingress.kubernetes.io/proxy-ssl-verify: 'on'
spec:
  ingressClassName: nginx
  tls:
  - hosts:
    - console.example.test
    secretName: console-tls
  rules:
  - host: console.example.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: console
            port:
              number: 8443
