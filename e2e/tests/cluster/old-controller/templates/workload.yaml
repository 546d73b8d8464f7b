{{- define "labels" -}}
{app.kubernetes.io/name: ingress-nginx, app.kubernetes.io/instance: {{ .Release.Name }}, app.kubernetes.io/component: controller}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ingress-nginx-controller
  labels: {{ include "labels" . }}
spec:
  replicas: {{ .Values.controller.replicaCount }}
  selector:
    matchLabels: {{ include "labels" . }}
  template:
    metadata:
      labels: {{ include "labels" . }}
    spec:
      serviceAccountName: ingress-nginx
      securityContext: {runAsNonRoot: true, runAsUser: 65534, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: controller
          image: {{ .Values.image }}
          imagePullPolicy: IfNotPresent
          args:
            - --global.checknewversion=false
            - --global.sendanonymoususage=false
            - --providers.kubernetesingressnginx.ingressclass={{ .Release.Namespace }}
            - --providers.kubernetesingressnginx.controllerclass=hawser.test/{{ .Release.Namespace }}
            - --providers.kubernetesingressnginx.watchnamespace={{ .Release.Namespace }}
            - --providers.kubernetesingressnginx.publishservice={{ .Release.Namespace }}/ingress-nginx-controller
            - --providers.kubernetesingressnginx.httpentrypoint=http
            - --providers.kubernetesingressnginx.httpsentrypoint=https
            - --providers.providersthrottleduration=100ms
            {{- range $name, $port := dict "http" 8000 "https" 8443 }}
            - --entrypoints.{{ $name }}.address=:{{ $port }}
            # It closes idle connections as it stops, so the client's must have moved by then.
            - --entrypoints.{{ $name }}.transport.keepalivemaxtime=1s
            - --entrypoints.{{ $name }}.transport.lifecycle.requestacceptgracetimeout=10s
            {{- end }}
            # Traefik reads no further. The rest is for `hawser check`.
            - --
            {{- range $name, $value := .Values.controller.extraArgs }}
            - --{{ $name }}={{ $value }}
            {{- end }}
          ports: [{name: http, containerPort: 8000}, {name: https, containerPort: 8443}]
          # A pod without a request gets next to no processor time on a busy node.
          resources: {requests: {cpu: 20m}}
          # Its own ping answers before it has read the Ingresses.
          readinessProbe:
            httpGet: {port: http, httpHeaders: [{name: Host, value: shop.test}]}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 10
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: ingress-nginx}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ .Release.Namespace }}-old}
rules:
  - apiGroups: ["", networking.k8s.io, discovery.k8s.io]
    resources: [services, secrets, configmaps, namespaces, endpointslices, ingresses, ingressclasses]
    verbs: [get, list, watch]
  - {apiGroups: [networking.k8s.io], resources: [ingresses/status], verbs: [update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: {{ .Release.Namespace }}-old}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .Release.Namespace }}-old}
subjects: [{kind: ServiceAccount, name: ingress-nginx, namespace: {{ .Release.Namespace }}}]
