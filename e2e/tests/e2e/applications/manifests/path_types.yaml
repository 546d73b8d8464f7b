# GET http://paths.example.test/exact -> exact
# GET http://paths.example.test/exact/ -> root
# GET http://paths.example.test/impl -> impl
# GET http://paths.example.test/impl/x -> impl
# GET http://paths.example.test/implx -> root
# GET http://paths.example.test/IMPL -> root
# GET http://paths.example.test/dir?x=1 -> dir
# GET http://paths.example.test/star/a -> root
# GET http://paths.example.test//impl//x -> impl | path //impl//x
# GET http://paths.example.test/a/../impl/x -> impl | path /a/../impl/x
# GET http://paths.example.test/%69mpl/x -> impl | path /%69mpl/x
# GET http://paths.example.test/impl%2Fx -> impl | path /impl%2Fx
# GET http://paths.example.test/../x -> 400
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: paths
  namespace: path-types
spec:
  ingressClassName: nginx
  rules:
  - host: paths.example.test
    http:
      paths:
      - path: /exact
        pathType: Exact
        backend:
          service:
            name: exact
            port:
              number: 80
      - path: /impl
        pathType: ImplementationSpecific
        backend:
          service:
            name: impl
            port:
              number: 80
      - path: /dir/
        pathType: Prefix
        backend:
          service:
            name: dir
            port:
              number: 80
      - path: /star/*
        pathType: ImplementationSpecific
        backend:
          service:
            name: star
            port:
              number: 80
      - path: /
        pathType: Prefix
        backend:
          service:
            name: root
            port:
              number: 80
