{{/* A Service's name has at most 63 characters. A hash keeps long names apart. */}}
{{- define "hawser.defaultBackend.name" -}}
{{- $name := printf "%s-%s" (include "hawser.fullname" .) (.Values.defaultBackend.name | default "defaultbackend") }}
{{- if gt (len $name) 63 }}{{ printf "%s-%s" (trunc 54 $name) (sha256sum $name | trunc 8) }}{{ else }}{{ $name }}{{ end }}
{{- end }}

{{- define "hawser.defaultBackend.selector" -}}
hawser.dev/default-backend: {{ include "hawser.fullname" . | quote }}
{{- end }}

{{/* Takes (list $ MORE_LABELS). The controller's own label is left out, or its Services would send traffic to these pods. */}}
{{- define "hawser.defaultBackend.labels" -}}
{{- $ := first . }}
{{- $more := merge (include "hawser.defaultBackend.selector" $ | fromYaml) (last . | default dict) (dict "app.kubernetes.io/component" "default-backend") }}
{{- omit (include "hawser.labels" (list $ $more) | fromYaml) "hawser.dev/controller" | toYaml }}
{{- end }}

{{/* Takes a dict: `root`, and if need be `name`, `labels`, `annotations`. */}}
{{- define "hawser.defaultBackend.metadata" -}}
metadata:
  name: {{ .name | default (include "hawser.defaultBackend.name" .root) | quote }}
  namespace: {{ include "hawser.namespace" .root | quote }}
  labels: {{- include "hawser.defaultBackend.labels" (list .root (merge (dict) (.labels | default dict) (.root.Values.defaultBackend.labels | default dict))) | nindent 4 }}
  {{- with .annotations }}
  annotations: {{- include "hawser.strings" . | nindent 4 }}
  {{- end }}
{{- end }}

{{- define "hawser.defaultBackend.serviceAccount" -}}
{{- $account := .Values.defaultBackend.serviceAccount }}
{{- $account.name | default (empty $account.create | ternary "default" (include "hawser.defaultBackend.name" .)) }}
{{- end }}

{{- define "hawser.defaultBackend.image" -}}
{{- $image := .Values.defaultBackend.image }}
{{- $registry := $image.registry | default (dig "image" "registry" "" (.Values.global | default dict)) | default "registry.k8s.io" }}
{{- $image.repository | default (printf "%s/%s" $registry ($image.image | default "defaultbackend-amd64")) }}
{{- with include "hawser.text" $image.tag }}:{{ . }}{{ end }}{{ with $image.digest }}@{{ . }}{{ end }}
{{- end }}

{{- define "hawser.defaultBackend.pod" -}}
{{- $b := .Values.defaultBackend -}}
metadata:
  labels: {{- include "hawser.defaultBackend.labels" (list . (merge (dict) ($b.podLabels | default dict) ($b.labels | default dict))) | nindent 4 }}
  {{- with $b.podAnnotations }}
  annotations: {{- include "hawser.strings" . | nindent 4 }}
  {{- end }}
spec:
  serviceAccountName: {{ include "hawser.defaultBackend.serviceAccount" . | quote }}
  automountServiceAccountToken: {{ $b.serviceAccount.automountServiceAccountToken | default false }}
  terminationGracePeriodSeconds: 60
  {{- with include "hawser.fields" (list $b "priorityClassName" "runtimeClassName" "nodeSelector" "tolerations") }}
  {{- . | nindent 2 }}
  {{- end }}
  {{- range $field, $value := dict "affinity" $b.affinity "topologySpreadConstraints" $b.topologySpreadConstraints }}
  {{- if $value }}
  {{ $field }}: {{- include "hawser.expand" (list $ $value) | nindent 4 }}
  {{- end }}
  {{- end }}
  {{- range $field, $value := dict "imagePullSecrets" .Values.imagePullSecrets "securityContext" $b.podSecurityContext "volumes" $b.extraVolumes }}
  {{- if $value }}
  {{ $field }}: {{- toYaml $value | nindent 4 }}
  {{- end }}
  {{- end }}
  containers:
    - name: default-backend
      image: {{ include "hawser.defaultBackend.image" . | quote }}
      imagePullPolicy: {{ $b.image.pullPolicy }}
      {{- with $b.extraArgs }}
      args:
        {{- range $name, $value := . }}
        {{- $text := include "hawser.text" $value }}
        - {{ empty $text | ternary (print "--" $name) (printf "--%s=%s" $name $text) | quote }}
        {{- end }}
      {{- end }}
      ports:
        - name: http
          containerPort: {{ $b.port }}
      {{- range $name := list "livenessProbe" "readinessProbe" }}
      {{- with get $b $name }}
      {{- $hasOwnCheck := or .httpGet .tcpSocket .exec .grpc }}
      {{ $name }}: {{- empty $hasOwnCheck | ternary (dict "httpGet" (dict "path" "/healthz" "port" "http")) dict | merge (deepCopy .) | toYaml | nindent 8 }}
      {{- end }}
      {{- end }}
      {{- $ofImage := pick $b.image "runAsNonRoot" "runAsUser" "runAsGroup" "allowPrivilegeEscalation" "readOnlyRootFilesystem" "seccompProfile" }}
      {{- $security := $b.containerSecurityContext | default (set $ofImage "capabilities" (dict "drop" (list "ALL"))) }}
      {{- range $field, $value := dict "env" $b.extraEnvs "resources" $b.resources "securityContext" $security "volumeMounts" $b.extraVolumeMounts }}
      {{- if $value }}
      {{ $field }}: {{- toYaml $value | nindent 8 }}
      {{- end }}
      {{- end }}
{{- end }}
