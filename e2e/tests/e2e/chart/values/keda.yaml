# Scaled by the rate of requests.
controller:
  autoscaling: {enabled: true}
  keda:
    enabled: true
    minReplicas: 3
    maxReplicas: 20
    fallback: {replicas: 6}
    scaledObject: {annotations: {team: edge}}
    behavior: {scaleDown: {stabilizationWindowSeconds: 600}}
    triggers:
      - type: prometheus
        metadata: {serverAddress: "http://prometheus:9090", threshold: "500", query: sum(rate(requests))}
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: kubernetes.io/hostname
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: '{{ include "ingress-nginx.name" . }}'
defaultBackend:
  enabled: true
  autoscaling: {enabled: true}
