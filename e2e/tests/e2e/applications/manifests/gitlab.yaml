# restart --tcp-services-configmap=NAMESPACE/tcp-services
# GET https://gitlab.example.test/api/v4/projects/group%2Fapp -> webservice-ip | path /api/v4/projects/group%2Fapp
# POST https://gitlab.example.test/g/a.git/git-receive-pack | body 3000000 -> webservice-ip
# POST https://gitlab.example.test/g/a.git/git-receive-pack | Content-Length: 536870913 -> 413
# tcp 22 shell
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: webservice
  namespace: gitlab
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: 512m
    nginx.ingress.kubernetes.io/proxy-read-timeout: '600'
    nginx.ingress.kubernetes.io/proxy-connect-timeout: '15'
    nginx.ingress.kubernetes.io/service-upstream: 'true'
spec:
  ingressClassName: nginx
  tls:
  - hosts:
    - gitlab.example.test
    secretName: webservice-tls
  rules:
  - host: gitlab.example.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: webservice
            port:
              number: 8181
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: tcp-services
  namespace: gitlab
data:
  '22': gitlab/shell:22
