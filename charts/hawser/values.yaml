# A value that ingress-nginx's chart also has keeps its name and meaning. Booleans and numbers may be
# quoted. A key that the chart does not have is listed in Helm's notes, and has no effect.

nameOverride: ""
fullnameOverride: ""
namespaceOverride: ""
# On every object and pod.
commonLabels: {}
imagePullSecrets: []
revisionHistoryLimit: 10

controller:
  image:
    # A released chart names its image here. With the chart in the source tree, this is required.
    repository: ""
    # Default: the chart's appVersion.
    tag: ""
    digest: ""
    pullPolicy: IfNotPresent

  ## What is served

  ingressClassResource:
    name: hawser
    # False serves a class of that name without owning it, such as another chart's `nginx`.
    enabled: true
    default: false
    # Default: hawser.dev/<name>.
    controllerValue: ""
    # More IngressClasses for the same controller.
    aliases: []
    annotations: {}
  # One more class to serve, by name alone.
  ingressClass: ""
  watchIngressWithoutClass: false
  scope:
    # Watch only some namespaces. See also rbac.scope.
    enabled: false
    # A comma list. Default: the release's.
    namespace: ""
    # Without `enabled`, serve the namespaces whose labels match, such as `team=shop` or `tier in (a,b)`.
    namespaceSelector: ""

  ## Settings

  # The ConfigMap of global settings. For example, `enable-opentelemetry: true` and
  # `otlp-collector-host: otel-collector.monitoring.svc` turn tracing on.
  config: {}
  configAnnotations: {}
  # Snippets are translated where Hawser knows them, and never become HAProxy syntax.
  allowSnippetAnnotations: true
  # Prefer pods in the replica's own zone, for Services that ask for it with `trafficDistribution`.
  enableTopologyAwareRouting: false
  # Flags without their dashes, such as `default-ssl-certificate: ingress/wildcard`. They replace
  # the chart's own, and ports and rights follow them. An empty value gives a bare flag.
  extraArgs: {}
  extraEnvs: []
  # Headers for every response, and for every request to a pod.
  addHeaders: {}
  proxySetHeaders: {}

  ## HTTP/3

  # Opens the HTTPS port for UDP too, on the pods and the Services, and advertises it with Alt-Svc. The load
  # balancer must take TCP and UDP on one port. With Helm 3, the upgrade that turns it on needs --force.
  http3:
    enabled: false

  ## Webhook

  # Refuses an edit that would close a route. Its configuration is cluster-wide, so rbac.scope turns it off.
  admissionWebhooks:
    enabled: true
    # Fail refuses writes to Ingresses of every class while no pod is ready.
    failurePolicy: Ignore
    port: 8443
    timeoutSeconds: 10
    # Narrowed to the watched namespaces.
    namespaceSelector: {}
    objectSelector: {}
    labels: {}
    annotations: {}
    # Without it, Hawser makes and renews the certificate itself.
    certManager:
      enabled: false
      # Default: an authority of this release's own.
      issuerRef: {}
      rootCert:
        duration: 43800h
      admissionCert:
        duration: 8760h

  ## Status

  publishService:
    # False publishes the addresses of the nodes that the pods run on.
    enabled: true
    # NAMESPACE/NAME. Default: our own Service.
    pathOverride: ""
  reportNodeInternalIp: false
  # The Lease. Default: hawser-<class>-leader, so that releases which share a class share a leader. Those that watch
  # different namespaces for one class each need their own.
  electionID: ""
  electionTTL: ""

  ## Workload

  # Or DaemonSet.
  kind: Deployment
  replicaCount: 2
  labels: {}
  annotations: {}
  # Default: start a new pod before stopping an old one; the reverse if pods take ports of the host.
  updateStrategy: {}
  minReadySeconds: 0
  # Seconds for which a stopping pod accepts connections. It must outlast the time that kube-proxy
  # and the load balancer take to notice.
  shutdownGracePeriod: 10
  # Open requests get what is left of this, up to 240 s.
  terminationGracePeriodSeconds: 300
  lifecycle: {}
  autoscaling:
    enabled: false
    annotations: {}
    minReplicas: 2
    maxReplicas: 11
    targetCPUUtilizationPercentage: 50
    targetMemoryUtilizationPercentage: null
    behavior: {}
  # More metrics for the autoscaler.
  autoscalingTemplate: []
  # A ScaledObject for KEDA, in place of `autoscaling`.
  keda:
    enabled: false
    apiVersion: keda.sh/v1alpha1
    minReplicas: 2
    maxReplicas: 11
    pollingInterval: 30
    cooldownPeriod: 300
    restoreToOriginalReplicaCount: false
    triggers: []
    behavior: {}
    # Takes `failureThreshold` and `replicas`.
    fallback: {}
    scaledObject:
      annotations: {}
  # The PodDisruptionBudget of a Deployment with several replicas. Default: maxUnavailable 1.
  minAvailable: null
  maxUnavailable: null
  unhealthyPodEvictionPolicy: AlwaysAllow

  ## Pods

  # These may replace the app.kubernetes.io labels, so that another chart's Service selects our pods.
  podLabels: {}
  podAnnotations: {}
  containerPort:
    http: 80
    https: 443
  # Neither of these two is allowed by the baseline or restricted Pod Security levels.
  hostNetwork: false
  hostPort:
    enabled: false
    ports:
      http: 80
      https: 443
  # Default: ClusterFirst, or ClusterFirstWithHostNet on the host's network.
  dnsPolicy: ""
  dnsConfig: {}
  hostAliases: []
  # HAProxy sizes its threads by the CPU limit and its connections by the memory limit.
  resources:
    requests:
      cpu: 100m
      memory: 128Mi
  startupProbe: {}
  livenessProbe:
    httpGet: {path: /healthz, port: metrics}
    periodSeconds: 10
    timeoutSeconds: 5
    failureThreshold: 5
  readinessProbe:
    httpGet: {path: /readyz, port: metrics}
    periodSeconds: 3
    timeoutSeconds: 3
    failureThreshold: 3
  podSecurityContext:
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
  containerSecurityContext:
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
  sysctls: {}
  priorityClassName: ""
  runtimeClassName: ""
  nodeSelector:
    kubernetes.io/os: linux
  tolerations: []
  affinity: {}
  # One without a labelSelector counts this release's pods.
  topologySpreadConstraints:
    - topologyKey: kubernetes.io/hostname
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
      matchLabelKeys: [pod-template-hash]
  extraVolumes: []
  extraVolumeMounts: []
  extraContainers: []
  extraInitContainers: []
  # Admits connections only to the ports that are in use, and allows all egress.
  networkPolicy:
    enabled: false

  ## Services

  # Also takes these fields of a Service: clusterIP, clusterIPs, externalIPs, externalName,
  # externalTrafficPolicy, healthCheckNodePort, internalTrafficPolicy, ipFamilies, ipFamilyPolicy,
  # loadBalancerClass, loadBalancerIP, loadBalancerSourceRanges, allocateLoadBalancerNodePorts,
  # sessionAffinity and trafficDistribution.
  service:
    # False leaves out both this Service and the internal one.
    enabled: true
    external:
      enabled: true
    type: LoadBalancer
    annotations: {}
    labels: {}
    enableHttp: true
    enableHttps: true
    # Azure would then probe / and get 404, so the chart adds annotations that make it probe by TCP.
    # It adds none with externalTrafficPolicy Local, or if one of yours has health-probe in its name.
    appProtocol: true
    ports:
      http: 80
      https: 443
    targetPorts:
      http: http
      https: https
    nodePorts:
      http: ""
      https: ""
      tcp: {}
      udp: {}
    # A second Service, with the same fields. Its type and ports default to those above.
    internal:
      enabled: false
      # What makes the cloud's load balancer internal.
      annotations: {}

  metrics:
    # Probes use this port too, so the pods serve /metrics in any case.
    port: 10254
    # Also export ingress-nginx's metric names, for its dashboards and for Flagger.
    ingressNginxNames: false
    # A Service for that port.
    enabled: false
    service:
      annotations: {}
      labels: {}
      servicePort: 10254
    # For the Prometheus operator.
    serviceMonitor:
      enabled: false
      namespace: ""
      additionalLabels: {}
      annotations: {}
      # Default: the release's namespace.
      namespaceSelector: {}
      scrapeInterval: 30s
      scrapeTimeout: ""
      # True keeps an Ingress's `namespace` and `service`, as Flagger needs. False renames them to
      # `exported_...`, which is the default in ingress-nginx's chart.
      honorLabels: true
      jobLabel: ""
      targetLabels: []
      relabelings: []
      metricRelabelings: []
    # The alerts in files/alerts.yaml, for what the ServiceMonitor scrapes.
    prometheusRule:
      enabled: false
      namespace: ""
      additionalLabels: {}
      annotations: {}
      # Names of those alerts to leave out.
      without: []
      # Rules of your own.
      rules: []
    # A ConfigMap for Grafana's sidecar, with the panels in files/panels.yaml.
    dashboard:
      enabled: false
      namespace: ""
      labels:
        grafana_dashboard: "1"
      annotations: {}

# Pods that answer unmatched requests and `custom-http-errors`. Without them, Hawser has a built-in 404.
defaultBackend:
  enabled: false
  # Goes after the release's name in the names of its objects.
  name: defaultbackend
  image:
    # Default: global.image.registry, or else the Kubernetes project's registry.
    registry: ""
    image: defaultbackend-amd64
    # Replaces both `registry` and `image`.
    repository: ""
    tag: "1.5"
    digest: ""
    pullPolicy: IfNotPresent
    # The container's security context, unless containerSecurityContext is set.
    runAsNonRoot: true
    runAsUser: 65534
    runAsGroup: 65534
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    seccompProfile: {type: RuntimeDefault}
  port: 8080
  # Flags without their dashes.
  extraArgs: {}
  extraEnvs: []
  # Each has a `name`, `data` and perhaps `labels`, such as error pages to mount with extraVolumes.
  extraConfigMaps: []
  extraVolumes: []
  extraVolumeMounts: []
  replicaCount: 1
  autoscaling:
    enabled: false
    annotations: {}
    minReplicas: 1
    maxReplicas: 2
    targetCPUUtilizationPercentage: 50
    targetMemoryUtilizationPercentage: 50
  # The PodDisruptionBudget, with several replicas. Default: maxUnavailable 1.
  minAvailable: null
  maxUnavailable: null
  unhealthyPodEvictionPolicy: AlwaysAllow
  updateStrategy: {}
  minReadySeconds: 0
  labels: {}
  podLabels: {}
  podAnnotations: {}
  resources: {}
  # Both ask for /healthz, unless they name another check.
  livenessProbe:
    initialDelaySeconds: 30
    periodSeconds: 10
    timeoutSeconds: 5
    failureThreshold: 3
  readinessProbe:
    periodSeconds: 5
    timeoutSeconds: 5
    failureThreshold: 6
  podSecurityContext: {}
  containerSecurityContext: {}
  priorityClassName: ""
  runtimeClassName: ""
  nodeSelector:
    kubernetes.io/os: linux
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []
  serviceAccount:
    create: true
    name: ""
    automountServiceAccountToken: false
  # Also takes clusterIP, clusterIPs, externalIPs, loadBalancerIP and loadBalancerSourceRanges.
  service:
    type: ClusterIP
    annotations: {}
    servicePort: 80
  # Admits connections only to `port`, and allows no egress.
  networkPolicy:
    enabled: false

# The chart installs no CRDs. Helm's notes say how to.
gatewayAPI:
  enabled: false
  # Each Gateway of this GatewayClass gets a Service. A second release needs another name.
  className: hawser
  # A second GatewayClass, whose Gateways share the ports and the address of Ingresses.
  sharedClassName: ""
  # False serves the classes without owning them. They are also left out while the cluster lacks their CRD, which
  # `helm template` assumes unless it gets `--api-versions gateway.networking.k8s.io/v1/GatewayClass`.
  createClasses: true
  # Default: hawser.dev/gateway for the className `hawser`, and otherwise hawser.dev/gateway-<className>.
  # Under another name, every Gateway gets a new Service, and so a new address.
  controllerName: ""
  # The pods' ports that the Services lead to: a fifth each for HTTP, HTTPS, TLS, TCP and UDP. With
  # controller.hostNetwork they are the nodes' ports. A change of the range interrupts the Gateways' traffic.
  ports: 20000-24999
  # Expect the PROXY header from the Gateways' load balancers.
  proxyProtocol: false
  # The Service that Hawser makes for each Gateway, in the release's namespace.
  service:
    # Or NodePort, or ClusterIP.
    type: LoadBalancer
    # Local lets source ranges and the access log see clients' own addresses. Default: Cluster.
    externalTrafficPolicy: ""
    annotations: {}
    # What a Gateway's spec.infrastructure may set on it. A name that ends in * or / is a prefix.
    allowedAnnotations: []
    allowedLabels: []
    # How many of a namespace's Gateways get one. Default: all.
    maxPerNamespace: null
  # Also keep an ExternalName Service beside each Gateway. Hawser may then write Services in every watched namespace.
  infrastructureServices: false

rbac:
  create: true
  # Create nothing cluster-wide: no ClusterRole and no IngressClass. Needs controller.scope.enabled.
  scope: false

serviceAccount:
  create: true
  name: ""
  annotations: {}

# Ports to forward, such as `5432: databases/postgres:5432`.
tcp: {}
# The same for UDP, such as `53: kube-system/kube-dns:53`.
udp: {}
# Goes before the names of those ports, some load balancers needing a letter first.
portNamePrefix: ""
