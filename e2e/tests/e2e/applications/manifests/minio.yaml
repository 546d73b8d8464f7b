# PUT https://s3.example.test/bucket/a%20b//c%2Bd | streamed 5000000 -> minio | path /bucket/a%20b//c%2Bd
# GET https://s3.example.test:443/ -> minio | > Host: s3.example.test:443
# PUT https://s3.example.test/bucket/k | x-amz-meta-my_key: 1 -> minio | > x-amz-meta-my_key:
# GET http://s3.example.test/bucket/k -> minio
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: minio
  namespace: minio
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: '0'
    nginx.ingress.kubernetes.io/proxy-request-buffering: 'off'
    nginx.ingress.kubernetes.io/proxy-buffering: 'off'
    nginx.ingress.kubernetes.io/ssl-redirect: 'false'
spec:
  ingressClassName: nginx
  tls:
  - hosts:
    - s3.example.test
    secretName: minio-tls
  rules:
  - host: s3.example.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: minio
            port:
              number: 9000
