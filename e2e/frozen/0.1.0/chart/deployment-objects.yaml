# What `helm template prod -n edge -f deployment-values.yaml` gave.
PodDisruptionBudget elsewhere/prod-edge:
  apiVersion: policy/v1
  metadata:
    labels: {common: label}
  spec:
    selector:
      matchLabels: {hawser.dev/controller: prod-edge}
    minAvailable: 2
    unhealthyPodEvictionPolicy: IfHealthyBudget
ServiceAccount elsewhere/account:
  apiVersion: v1
  metadata:
    labels: {common: label}
    annotations: {of: account}
ConfigMap elsewhere/prod-edge:
  apiVersion: v1
  metadata:
    labels: {common: label}
    annotations: {of: config}
  data: {add-headers: elsewhere/prod-edge-add-headers, allow-snippet-annotations: 'false', proxy-set-headers: elsewhere/prod-edge-proxy-set-headers,
    use-gzip: 'true'}
ConfigMap elsewhere/prod-edge-tcp:
  apiVersion: v1
  metadata:
    labels: {common: label}
  data: {'5432': 'databases/postgres:5432'}
ConfigMap elsewhere/prod-edge-add-headers:
  apiVersion: v1
  metadata:
    labels: {common: label}
  data: {X-A: a}
ConfigMap elsewhere/prod-edge-proxy-set-headers:
  apiVersion: v1
  metadata:
    labels: {common: label}
  data: {X-B: b}
ConfigMap monitoring/prod-edge-dashboard:
  apiVersion: v1
  metadata:
    labels: {common: label, grafana_dashboard: '1', of: dashboard}
    annotations: {of: dashboard}
  data: {hawser-0842301bb3bf.json: '*'}
ClusterRole prod-edge:elsewhere:
  apiVersion: rbac.authorization.k8s.io/v1
  metadata:
    labels: {common: label}
ClusterRoleBinding prod-edge:elsewhere:
  apiVersion: rbac.authorization.k8s.io/v1
  metadata:
    labels: {common: label}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: 'prod-edge:elsewhere'}
  subjects:
  - {kind: ServiceAccount, name: account, namespace: elsewhere}
Role elsewhere/prod-edge:
  apiVersion: rbac.authorization.k8s.io/v1
  metadata:
    labels: {common: label}
RoleBinding elsewhere/prod-edge:
  apiVersion: rbac.authorization.k8s.io/v1
  metadata:
    labels: {common: label}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: prod-edge}
  subjects:
  - {kind: ServiceAccount, name: account, namespace: elsewhere}
Service elsewhere/prod-edge-metrics:
  apiVersion: v1
  metadata:
    labels: {common: label, hawser.dev/metrics: prod-edge, of: metrics}
    annotations: {of: metrics}
  spec:
    selector: {hawser.dev/controller: prod-edge}
    ports:
    - {name: metrics, port: 9913, targetPort: metrics}
Service elsewhere/prod-edge:
  apiVersion: v1
  metadata:
    labels: {common: label, of: service}
    annotations: {of: service}
  spec:
    type: LoadBalancer
    selector: {hawser.dev/controller: prod-edge}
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
    sessionAffinity: ClientIP
    trafficDistribution: PreferClose
    allocateLoadBalancerNodePorts: false
    ports:
    - {name: http, port: 82, targetPort: 8080, appProtocol: http, nodePort: 30080}
    - {name: https, port: 445, targetPort: http, appProtocol: https, nodePort: 30443}
    - {name: p-5432-tcp, port: 5432, targetPort: p-5432-tcp, nodePort: 30432}
Service elsewhere/prod-edge-internal:
  apiVersion: v1
  metadata:
    labels: {common: label, of: service}
    annotations: {of: internal}
  spec:
    type: LoadBalancer
    selector: {hawser.dev/controller: prod-edge}
    ports:
    - {name: http, port: 82, targetPort: 8080, appProtocol: http}
    - {name: https, port: 445, targetPort: http, appProtocol: https}
    - {name: p-5432-tcp, port: 5432, targetPort: p-5432-tcp}
Service elsewhere/prod-edge-webhook:
  apiVersion: v1
  metadata:
    labels: {common: label}
  spec:
    selector: {hawser.dev/controller: prod-edge}
    ports:
    - {name: https, port: 443, targetPort: admission}
Deployment elsewhere/prod-edge:
  apiVersion: apps/v1
  metadata:
    labels: {app.kubernetes.io/component: controller, app.kubernetes.io/instance: prod, app.kubernetes.io/name: edge,
      common: label, hawser.dev/controller: prod-edge, of: workload}
    annotations: {of: workload}
  spec:
    selector:
      matchLabels: {hawser.dev/controller: prod-edge}
    progressDeadlineSeconds: 500
    strategy: {type: Recreate}
    minReadySeconds: 4
    revisionHistoryLimit: 3
    template:
      metadata:
        labels: {app.kubernetes.io/component: controller, app.kubernetes.io/instance: prod, app.kubernetes.io/name: ingress-nginx,
          common: label, hawser.dev/controller: prod-edge}
        annotations: {of: pod}
      spec:
        serviceAccountName: account
        automountServiceAccountToken: true
        enableServiceLinks: false
        terminationGracePeriodSeconds: 100
        dnsPolicy: None
        dnsConfig:
          nameservers: [192.0.2.53]
        hostAliases:
        - hostnames: [alias.test]
          ip: 192.0.2.1
        nodeSelector: {kubernetes.io/os: linux, pool: edge}
        priorityClassName: high
        runtimeClassName: runtime
        tolerations:
        - {key: edge, operator: Exists}
        imagePullSecrets:
        - {name: pull}
        affinity:
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: rack}
        topologySpreadConstraints:
        - labelSelector:
            matchLabels: {hawser.dev/controller: prod-edge}
          maxSkew: 2
          topologyKey: zone
          whenUnsatisfiable: DoNotSchedule
        securityContext:
          runAsNonRoot: true
          runAsUser: 1234
          seccompProfile: {type: RuntimeDefault}
          sysctls:
          - {name: net.core.somaxconn, value: '4096'}
          - {name: net.ipv4.ip_unprivileged_port_start, value: '0'}
        initContainers:
        - {image: init, name: init}
        containers:
        - name: controller
          image: registry.test/hawser:v1@sha256:0000000000000000000000000000000000000000000000000000000000000000
          imagePullPolicy: Always
          args: [--configmap=elsewhere/prod-edge, --controller-class=example.test/public, --default-ssl-certificate=elsewhere/wildcard,
            --drain-timeout=75, --election-id=election, --election-ttl=30s, --enable-ssl-passthrough, --healthz-port=10255,
            --http-port=8080, --https-port=8443, '--ingress-class=public,nginx,alias', --ingress-nginx-metrics=true,
            --publish-service=elsewhere/balancer, --shutdown-grace-period=20, --state-dir=/run/hawser/state, --tcp-services-configmap=elsewhere/prod-edge-tcp,
            '--validating-webhook=:9443', --validating-webhook-certificate=/run/webhook/tls.crt, --validating-webhook-key=/run/webhook/tls.key,
            --watch-ingress-without-class=true]
          env:
          - name: POD_NAME
            valueFrom:
              fieldRef: {fieldPath: metadata.name}
          - name: POD_NAMESPACE
            valueFrom:
              fieldRef: {fieldPath: metadata.namespace}
          - name: POD_IP
            valueFrom:
              fieldRef: {fieldPath: status.podIP}
          - {name: EXTRA, value: env}
          ports:
          - {name: http, containerPort: 8080, hostPort: 81}
          - {name: https, containerPort: 8443, hostPort: 444}
          - {name: metrics, containerPort: 10255}
          - {name: admission, containerPort: 9443}
          - {name: p-5432-tcp, containerPort: 5432, hostPort: 5432}
          lifecycle:
            preStop:
              sleep: {seconds: 1}
          livenessProbe:
            failureThreshold: 5
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 11
            timeoutSeconds: 5
          readinessProbe:
            failureThreshold: 3
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 12
            timeoutSeconds: 3
          resources:
            limits: {memory: 1Gi}
            requests: {cpu: 100m, memory: 128Mi}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            readOnlyRootFilesystem: true
            runAsGroup: 1235
          volumeMounts:
          - {name: state, mountPath: /run/hawser}
          - {name: webhook, mountPath: /run/webhook, readOnly: true}
          - {mountPath: /extra, name: extra}
        - {image: sidecar, name: sidecar}
        volumes:
        - name: state
          emptyDir: {medium: Memory}
        - name: webhook
          secret: {secretName: prod-edge-webhook, optional: true}
        - emptyDir: {}
          name: extra
HorizontalPodAutoscaler elsewhere/prod-edge:
  apiVersion: autoscaling/v2
  metadata:
    labels: {common: label}
    annotations: {of: autoscaler}
  spec:
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: prod-edge}
    behavior:
      scaleDown: {stabilizationWindowSeconds: 60}
    maxReplicas: 5
    minReplicas: 3
    metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
    - type: Resource
      resource:
        name: memory
        target: {type: Utilization, averageUtilization: 70}
    - pods:
        metric: {name: requests}
      type: Pods
IngressClass public:
  apiVersion: networking.k8s.io/v1
  metadata:
    labels: {common: label}
    annotations: {ingressclass.kubernetes.io/is-default-class: 'true', of: class}
  spec: {controller: example.test/public}
IngressClass alias:
  apiVersion: networking.k8s.io/v1
  metadata:
    labels: {common: label}
    annotations: {of: class}
  spec: {controller: example.test/public}
ValidatingWebhookConfiguration prod-edge-admission.elsewhere:
  apiVersion: admissionregistration.k8s.io/v1
  metadata:
    labels: {common: label, of: webhook}
    annotations: {cert-manager.io/inject-ca-from: elsewhere/prod-edge-webhook, of: webhook}
  webhooks:
  - name: validate.hawser.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 7
    rules:
    - apiGroups: [networking.k8s.io]
      apiVersions: [v1]
      resources: [ingresses]
      operations: [CREATE, UPDATE]
      scope: Namespaced
    clientConfig:
      service: {namespace: elsewhere, name: prod-edge-webhook, path: /validate, port: 443}
    namespaceSelector:
      matchLabels: {checked: namespace}
    objectSelector:
      matchLabels: {checked: object}
Certificate elsewhere/prod-edge-webhook:
  apiVersion: cert-manager.io/v1
  metadata:
    labels: {common: label}
  spec:
    secretName: prod-edge-webhook
    dnsNames: [prod-edge-webhook.elsewhere.svc]
    issuerRef: {name: prod-edge-webhook-root}
    duration: 100h
Certificate elsewhere/prod-edge-webhook-root:
  apiVersion: cert-manager.io/v1
  metadata:
    labels: {common: label}
  spec:
    secretName: prod-edge-webhook-root
    isCA: true
    commonName: Hawser webhook root
    issuerRef: {name: prod-edge-webhook-self-signed}
    duration: 1000h
Issuer elsewhere/prod-edge-webhook-root:
  apiVersion: cert-manager.io/v1
  metadata:
    labels: {common: label}
  spec:
    ca: {secretName: prod-edge-webhook-root}
Issuer elsewhere/prod-edge-webhook-self-signed:
  apiVersion: cert-manager.io/v1
  metadata:
    labels: {common: label}
  spec:
    selfSigned: {}
PrometheusRule monitoring/prod-edge:
  apiVersion: monitoring.coreos.com/v1
  metadata:
    labels: {common: label, of: rules}
    annotations: {of: rules}
  spec:
    groups:
    - name: hawser
      rules:
      - {alert: HawserRouteClosed}
      - {alert: HawserCertificateExpiring}
      - {alert: HawserWatchStale}
      - {alert: HawserReloadFailed}
      - {alert: Own}
ServiceMonitor monitoring/prod-edge:
  apiVersion: monitoring.coreos.com/v1
  metadata:
    labels: {common: label, of: monitor}
    annotations: {of: monitor}
  spec:
    selector:
      matchLabels: {hawser.dev/metrics: prod-edge}
    namespaceSelector: {any: true}
    jobLabel: job
    targetLabels: [team]
    endpoints:
    - port: metrics
      interval: 15s
      honorLabels: true
      metricRelabelings:
      - {action: labeldrop, regex: b}
      relabelings:
      - {action: labeldrop, regex: a}
      scrapeTimeout: 5s
