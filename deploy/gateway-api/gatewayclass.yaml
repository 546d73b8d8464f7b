apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata:
  name: hawser
  labels:
    app.kubernetes.io/component: controller
    app.kubernetes.io/instance: hawser
    app.kubernetes.io/name: hawser
    app.kubernetes.io/version: 0.2.0
    hawser.dev/controller: hawser
spec:
  controllerName: hawser.dev/gateway
