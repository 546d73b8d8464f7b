# What `helm template prod -n edge -f daemon-set-values.yaml` gave.
ConfigMap edge/inner:
  apiVersion: v1
  data: {allow-snippet-annotations: 'true'}
Role edge/inner: {apiVersion: rbac.authorization.k8s.io/v1}
Role shop/inner:edge: {apiVersion: rbac.authorization.k8s.io/v1}
Role blog/inner:edge: {apiVersion: rbac.authorization.k8s.io/v1}
RoleBinding edge/inner:
  apiVersion: rbac.authorization.k8s.io/v1
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: inner}
  subjects:
  - {kind: ServiceAccount, name: default, namespace: edge}
RoleBinding shop/inner:edge:
  apiVersion: rbac.authorization.k8s.io/v1
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: 'inner:edge'}
  subjects:
  - {kind: ServiceAccount, name: default, namespace: edge}
RoleBinding blog/inner:edge:
  apiVersion: rbac.authorization.k8s.io/v1
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: 'inner:edge'}
  subjects:
  - {kind: ServiceAccount, name: default, namespace: edge}
Service edge/inner:
  apiVersion: v1
  spec:
    type: NodePort
    selector: {hawser.dev/controller: inner}
    ports:
    - {name: https, port: 443, targetPort: https}
DaemonSet edge/inner:
  apiVersion: apps/v1
  metadata:
    labels: {app.kubernetes.io/component: controller, app.kubernetes.io/instance: prod, app.kubernetes.io/name: hawser,
      hawser.dev/controller: inner}
  spec:
    selector:
      matchLabels: {hawser.dev/controller: inner}
    updateStrategy:
      rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
      type: RollingUpdate
    minReadySeconds: 0
    revisionHistoryLimit: 10
    template:
      metadata:
        labels: {app.kubernetes.io/component: controller, app.kubernetes.io/instance: prod, app.kubernetes.io/name: hawser,
          hawser.dev/controller: inner}
      spec:
        serviceAccountName: default
        automountServiceAccountToken: true
        enableServiceLinks: false
        terminationGracePeriodSeconds: 300
        dnsPolicy: ClusterFirstWithHostNet
        hostNetwork: true
        nodeSelector: {kubernetes.io/os: linux}
        topologySpreadConstraints:
        - labelSelector:
            matchLabels: {hawser.dev/controller: inner}
          matchLabelKeys: [pod-template-hash]
          maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
        securityContext:
          runAsNonRoot: true
          seccompProfile: {type: RuntimeDefault}
        containers:
        - name: controller
          image: registry.test/hawser:v1
          imagePullPolicy: IfNotPresent
          command: [/usr/local/lib/hawser/net-bind/hawser, --haproxy=/usr/local/lib/hawser/net-bind/haproxy]
          args: [--configmap=edge/inner, --controller-class=hawser.dev/hawser, --drain-timeout=240, --election-id=hawser-hawser-leader,
            --healthz-port=10254, --http-port=80, --https-port=443, --ingress-class=hawser, --publish-service=edge/inner,
            --shutdown-grace-period=10, --state-dir=/run/hawser/state, '--watch-namespace=shop,blog']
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
              add: [NET_BIND_SERVICE]
              drop: [ALL]
            readOnlyRootFilesystem: true
          volumeMounts:
          - {name: state, mountPath: /run/hawser}
        volumes:
        - name: state
          emptyDir: {medium: Memory}
