# authority partner-ca
# GET https://partner.example.test/ -> 400
# GET https://partner.example.test/ | cert other -> 400
# GET https://partner.example.test/ | cert good -> api | > ssl-client-verify: SUCCESS | > ssl-client-subject-dn: CN=client | > ssl-client-cert: -----BEGIN%20*
# GET https://partner.example.test/public -> 400
# GET http://partner.example.test/ -> 308
# GET http://partner.example.test/public -> public
# delete Secret partner-ca
# GET https://partner.example.test/ | cert good -> 503
# GET http://partner.example.test/public -> 503
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: partner
  namespace: client-certs
  annotations:
    nginx.ingress.kubernetes.io/auth-tls-secret: client-certs/partner-ca
    nginx.ingress.kubernetes.io/auth-tls-verify-client: 'on'
    nginx.ingress.kubernetes.io/auth-tls-verify-depth: '2'
    nginx.ingress.kubernetes.io/auth-tls-pass-certificate-to-upstream: 'true'
spec:
  ingressClassName: nginx
  tls:
  - hosts:
    - partner.example.test
    secretName: partner-tls
  rules:
  - host: partner.example.test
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
  name: public
  namespace: client-certs
  annotations:
    nginx.ingress.kubernetes.io/ssl-redirect: 'false'
spec:
  ingressClassName: nginx
  rules:
  - host: partner.example.test
    http:
      paths:
      - path: /public
        pathType: Prefix
        backend:
          service:
            name: public
            port:
              number: 80
