# pods keycloak 3
# GET https://id.example.test/realms/a -> 1 pod | < Set-Cookie: KC_ROUTE=*; Path=/; Max-Age=3600; HttpOnly; SameSite=Lax; Expires=*GMT; Secure
# GET https://id.example.test/realms/a | with cookie | times 6 -> 1 pod | < Set-Cookie:
# GET https://id.example.test/ | x-pad-headers: 62000 -> 1 pod
# GET https://id.example.test/ | http2 | x-pad-headers: 12000 -> 1 pod
# GET https://id.example.test/ | pad Cookie 9216 -> 400
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: keycloak
  namespace: keycloak
  annotations:
    nginx.ingress.kubernetes.io/proxy-buffer-size: 128k
    nginx.ingress.kubernetes.io/affinity: cookie
    nginx.ingress.kubernetes.io/affinity-mode: persistent
    nginx.ingress.kubernetes.io/session-cookie-name: KC_ROUTE
    nginx.ingress.kubernetes.io/session-cookie-max-age: '3600'
    nginx.ingress.kubernetes.io/session-cookie-expires: '3600'
    nginx.ingress.kubernetes.io/session-cookie-samesite: Lax
spec:
  ingressClassName: nginx
  tls:
  - hosts:
    - id.example.test
    secretName: keycloak-tls
  rules:
  - host: id.example.test
    http:
      paths:
      - path: /
        pathType: ImplementationSpecific
        backend:
          service:
            name: keycloak
            port:
              number: 8080
