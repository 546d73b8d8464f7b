{{- include "hawser.readValues" . }}
{{- include "hawser.check" . }}
{{- $c := .Values.controller }}
{{- /* A second pod cannot start on a node whose ports the first one holds. */}}
{{- $surge := or $c.hostNetwork $c.hostPort.enabled | empty | ternary 1 0 }}
{{- $strategy := $c.updateStrategy | default (dict "type" "RollingUpdate" "rollingUpdate" (dict "maxSurge" $surge "maxUnavailable" (sub 1 $surge))) -}}
apiVersion: apps/v1
kind: {{ $c.kind }}
{{ include "hawser.metadata" (dict "root" . "labels" $c.labels "annotations" $c.annotations) }}
spec:
  selector:
    matchLabels: {{- include "hawser.selector" . | nindent 6 }}
  {{- if eq $c.kind "DaemonSet" }}
  updateStrategy: {{- toYaml $strategy | nindent 4 }}
  {{- else }}
  {{- if not (or $c.autoscaling.enabled $c.keda.enabled) }}
  replicas: {{ int $c.replicaCount }}
  {{- end }}
  {{- with $c.progressDeadlineSeconds }}
  progressDeadlineSeconds: {{ int . }}
  {{- end }}
  strategy: {{- toYaml $strategy | nindent 4 }}
  {{- end }}
  minReadySeconds: {{ int $c.minReadySeconds }}
  revisionHistoryLimit: {{ int .Values.revisionHistoryLimit }}
  template: {{- include "hawser.pod" . | nindent 4 }}
