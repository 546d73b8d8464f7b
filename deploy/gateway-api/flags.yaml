- {op: add, path: /spec/template/spec/containers/0/args/-, value: --enable-gateway-api=true}
- {op: add, path: /spec/template/spec/containers/0/args/-, value: --gateway-controller-name=hawser.dev/gateway}
- {op: add, path: /spec/template/spec/containers/0/args/-, value: --gateway-pod-selector=hawser.dev/controller=hawser}
- {op: add, path: /spec/template/spec/containers/0/args/-, value: --gateway-ports=20000-24999}
# Or NodePort, or ClusterIP.
- {op: add, path: /spec/template/spec/containers/0/args/-, value: --gateway-service-type=LoadBalancer}
