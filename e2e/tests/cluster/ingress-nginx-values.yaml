# The kind of file that people have for ingress-nginx's chart.
tcp:
  22: git/shell:22
controller:
  ingressClass: nginx
  ingressClassResource: {name: nginx, default: true, controllerValue: k8s.io/ingress-nginx}
  allowSnippetAnnotations: false
  admissionWebhooks: {enabled: true, patch: {enabled: true}}
  config:
    proxy-body-size: 10485760
    use-forwarded-headers: true
  extraArgs:
    default-ssl-certificate: $(POD_NAMESPACE)/wildcard
    enable-ssl-passthrough: ""
  podAnnotations: {prometheus.io/port: 10254}
  terminationGracePeriodSeconds: 60
  lifecycle:
    preStop: {exec: {command: [/wait-shutdown]}}
  minAvailable: 2
  autoscaling: {enabled: true, minReplicas: 3, targetMemoryUtilizationPercentage: 80}
  sysctls: {net.ipv4.tcp_keepalive_time: 300}
  tolerations: [{key: edge, operator: Exists}]
  topologySpreadConstraints:
    - topologyKey: topology.kubernetes.io/zone
      maxSkew: 1
      whenUnsatisfiable: DoNotSchedule
      labelSelector:
        matchLabels:
          app.kubernetes.io/name: '{{ include "ingress-nginx.name" . }}'
  service:
    externalTrafficPolicy: Local
    loadBalancerIP: 192.0.2.1
    nodePorts:
      tcp: {22: 30022}
    internal:
      enabled: true
      enableHttp: false
      annotations: {networking.gke.io/load-balancer-type: Internal}
  metrics:
    enabled: true
    serviceMonitor:
      enabled: true
      honorLabels: true
      relabelings: [{action: labeldrop, regex: pod}]
    prometheusRule:
      enabled: true
      rules: [{alert: Mine, expr: nginx_ingress_controller_errors > 0}]
