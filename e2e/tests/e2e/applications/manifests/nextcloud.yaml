# GET https://cloud.example.test/.well-known/caldav -> 301 | < Location: https://cloud.example.test/remote.php/dav/
# GET https://cloud.example.test/config/config.php -> 403
# GET https://cloud.example.test//config/config.php -> 403
# PROPFIND https://cloud.example.test/remote.php/dav/ -> nextcloud | < X-Robots-Tag: noindex
# PUT https://cloud.example.test/remote.php/dav/f | body 3000000 -> nextcloud
# PUT https://cloud.example.test/remote.php/dav/f | Content-Length: 4294967297 -> 413
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: nextcloud
  namespace: nextcloud
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: 4G
    nginx.ingress.kubernetes.io/server-snippet: |
      location = /.well-known/caldav { return 301 /remote.php/dav/; }
      location ~ ^/(config|data)/ { deny all; }
    nginx.ingress.kubernetes.io/configuration-snippet: |
      more_set_headers "X-Robots-Tag: noindex";
spec:
  ingressClassName: nginx
  tls:
  - hosts:
    - cloud.example.test
    secretName: nextcloud-tls
  rules:
  - host: cloud.example.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: nextcloud
            port:
              number: 8080
