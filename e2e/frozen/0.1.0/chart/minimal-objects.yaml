# What `helm template prod -n edge -f minimal-values.yaml` gave.
PodDisruptionBudget edge/prod-hawser:
  apiVersion: policy/v1
  spec:
    selector:
      matchLabels: {hawser.dev/controller: prod-hawser}
    maxUnavailable: 2
    unhealthyPodEvictionPolicy: AlwaysAllow
ServiceAccount edge/prod-hawser: {apiVersion: v1}
ConfigMap edge/prod-hawser:
  apiVersion: v1
  data: {allow-snippet-annotations: 'true'}
Deployment edge/prod-hawser:
  apiVersion: apps/v1
  metadata:
    labels: {app.kubernetes.io/component: controller, app.kubernetes.io/instance: prod, app.kubernetes.io/name: hawser,
      hawser.dev/controller: prod-hawser}
  spec:
    selector:
      matchLabels: {hawser.dev/controller: prod-hawser}
    replicas: 3
    strategy:
      rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
      type: RollingUpdate
    minReadySeconds: 0
    revisionHistoryLimit: 10
    template:
      metadata:
        labels: {app.kubernetes.io/component: controller, app.kubernetes.io/instance: prod, app.kubernetes.io/name: hawser,
          hawser.dev/controller: prod-hawser}
      spec:
        serviceAccountName: prod-hawser
        automountServiceAccountToken: true
        enableServiceLinks: false
        terminationGracePeriodSeconds: 300
        dnsPolicy: ClusterFirst
        nodeSelector: {kubernetes.io/os: linux}
        topologySpreadConstraints:
        - labelSelector:
            matchLabels: {hawser.dev/controller: prod-hawser}
          matchLabelKeys: [pod-template-hash]
          maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
        securityContext:
          runAsNonRoot: true
          seccompProfile: {type: RuntimeDefault}
          sysctls:
          - {name: net.ipv4.ip_unprivileged_port_start, value: '0'}
        containers:
        - name: controller
          image: registry.test/hawser:v1
          imagePullPolicy: IfNotPresent
          args: [--configmap=edge/prod-hawser, --controller-class=hawser.dev/hawser, --drain-timeout=240, --election-id=hawser-hawser-leader,
            --healthz-port=10254, --http-port=80, --https-port=443, --ingress-class=hawser, --report-node-internal-ip-address=true,
            --shutdown-grace-period=10, --state-dir=/run/hawser/state]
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
          ports:
          - {name: http, containerPort: 80}
          - {name: https, containerPort: 443}
          - {name: metrics, containerPort: 10254}
          livenessProbe:
            failureThreshold: 5
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            failureThreshold: 3
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 3
            timeoutSeconds: 3
          resources:
            requests: {cpu: 100m, memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            readOnlyRootFilesystem: true
          volumeMounts:
          - {name: state, mountPath: /run/hawser}
        volumes:
        - name: state
          emptyDir: {medium: Memory}
