# A Deployment with nearly every value set to something other than its default.
nameOverride: edge
namespaceOverride: elsewhere
commonLabels: {common: label}
imagePullSecrets: [{name: pull}]
revisionHistoryLimit: 3
serviceAccount: {name: account, annotations: {of: account}}
tcp: {5432: databases/postgres:5432}
portNamePrefix: p
controller:
  image: {repository: registry.test/hawser, tag: v1, pullPolicy: Always, digest: "sha256:0000000000000000000000000000000000000000000000000000000000000000"}
  ingressClassResource: {name: public, default: true, controllerValue: example.test/public, aliases: [alias], annotations: {of: class}}
  ingressClass: nginx
  watchIngressWithoutClass: true
  config: {use-gzip: true}
  configAnnotations: {of: config}
  allowSnippetAnnotations: false
  extraArgs: {default-ssl-certificate: elsewhere/wildcard, enable-ssl-passthrough: ""}
  extraEnvs: [{name: EXTRA, value: env}]
  addHeaders: {X-A: a}
  proxySetHeaders: {X-B: b}
  admissionWebhooks:
    failurePolicy: Fail
    port: 9443
    timeoutSeconds: 7
    namespaceSelector: {matchLabels: {checked: namespace}}
    objectSelector: {matchLabels: {checked: object}}
    labels: {of: webhook}
    annotations: {of: webhook}
    certManager: {enabled: true, rootCert: {duration: 1000h}, admissionCert: {duration: 100h}}
  publishService: {pathOverride: elsewhere/balancer}
  electionID: election
  electionTTL: 30s
  labels: {of: workload}
  annotations: {of: workload}
  updateStrategy: {type: Recreate}
  minReadySeconds: 4
  progressDeadlineSeconds: 500
  shutdownGracePeriod: 20
  terminationGracePeriodSeconds: 100
  lifecycle: {preStop: {sleep: {seconds: 1}}}
  autoscaling:
    enabled: true
    annotations: {of: autoscaler}
    minReplicas: 3
    maxReplicas: 5
    targetCPUUtilizationPercentage: 60
    targetMemoryUtilizationPercentage: 70
    behavior: {scaleDown: {stabilizationWindowSeconds: 60}}
  autoscalingTemplate: [{type: Pods, pods: {metric: {name: requests}}}]
  minAvailable: 2
  unhealthyPodEvictionPolicy: IfHealthyBudget
  podLabels: {app.kubernetes.io/name: ingress-nginx}
  podAnnotations: {of: pod}
  containerPort: {http: 8080, https: 8443}
  hostPort: {enabled: true, ports: {http: 81, https: 444}}
  dnsPolicy: None
  dnsConfig: {nameservers: [192.0.2.53]}
  hostAliases: [{ip: 192.0.2.1, hostnames: [alias.test]}]
  resources: {limits: {memory: 1Gi}}
  startupProbe: {httpGet: {path: /healthz, port: metrics}}
  livenessProbe: {periodSeconds: 11}
  readinessProbe: {periodSeconds: 12}
  podSecurityContext: {runAsUser: 1234}
  containerSecurityContext: {runAsGroup: 1235}
  sysctls: {net.core.somaxconn: 4096}
  priorityClassName: high
  runtimeClassName: runtime
  nodeSelector: {pool: edge}
  tolerations: [{key: edge, operator: Exists}]
  affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: rack}]}}
  topologySpreadConstraints: [{topologyKey: zone, maxSkew: 2, whenUnsatisfiable: DoNotSchedule}]
  extraVolumes: [{name: extra, emptyDir: {}}]
  extraVolumeMounts: [{name: extra, mountPath: /extra}]
  extraContainers: [{name: sidecar, image: sidecar}]
  extraInitContainers: [{name: init, image: init}]
  service:
    annotations: {of: service}
    labels: {of: service}
    ports: {http: 82, https: 445}
    targetPorts: {http: 8080, https: http}
    nodePorts: {http: 30080, https: 30443, tcp: {5432: 30432}}
    clusterIP: 10.96.0.80
    clusterIPs: [10.96.0.80]
    externalIPs: [192.0.2.80]
    externalTrafficPolicy: Local
    healthCheckNodePort: 30000
    internalTrafficPolicy: Local
    ipFamilies: [IPv4]
    ipFamilyPolicy: SingleStack
    loadBalancerClass: example.test/balancer
    loadBalancerIP: 192.0.2.81
    loadBalancerSourceRanges: [10.0.0.0/8]
    allocateLoadBalancerNodePorts: false
    sessionAffinity: ClientIP
    trafficDistribution: PreferClose
    internal: {enabled: true, annotations: {of: internal}}
  metrics:
    port: 10255
    ingressNginxNames: true
    enabled: true
    service: {annotations: {of: metrics}, labels: {of: metrics}, servicePort: 9913}
    serviceMonitor:
      enabled: true
      namespace: monitoring
      additionalLabels: {of: monitor}
      annotations: {of: monitor}
      namespaceSelector: {any: true}
      scrapeInterval: 15s
      scrapeTimeout: 5s
      jobLabel: job
      targetLabels: [team]
      relabelings: [{action: labeldrop, regex: a}]
      metricRelabelings: [{action: labeldrop, regex: b}]
    prometheusRule:
      enabled: true
      namespace: monitoring
      additionalLabels: {of: rules}
      annotations: {of: rules}
      without: [HawserNoLeader]
      rules: [{alert: Own, expr: vector(1)}]
    dashboard: {enabled: true, namespace: monitoring, labels: {of: dashboard}, annotations: {of: dashboard}}
