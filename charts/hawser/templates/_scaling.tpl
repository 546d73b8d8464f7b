{{/* A Deployment's HorizontalPodAutoscaler. Takes a dict: `metadata`, `name`, `values`, and if need be more `metrics`. */}}
{{- define "hawser.autoscaler" -}}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
{{ .metadata }}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {{ quote .name }}
  {{- include "hawser.fields" (list .values "minReplicas" "maxReplicas" "behavior") | nindent 2 }}
  metrics:
    {{- range $resource, $percent := dict "cpu" .values.targetCPUUtilizationPercentage "memory" .values.targetMemoryUtilizationPercentage }}
    {{- if $percent }}
    - type: Resource
      resource:
        name: {{ $resource }}
        target: {type: Utilization, averageUtilization: {{ $percent }}}
    {{- end }}
    {{- end }}
    {{- with .metrics }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}

{{/* A Deployment's PodDisruptionBudget. Takes a dict: `metadata`, `selector`, and the workload's `values`. */}}
{{- define "hawser.disruptionBudget" -}}
{{- $replicas := .values.replicaCount }}
{{- range list .values.autoscaling .values.keda | compact }}{{ if .enabled }}{{ $replicas = .minReplicas }}{{ end }}{{ end }}
{{- /* A budget for a lone replica would either allow everything or block every drain of its node. */}}
{{- if gt (int $replicas) 1 -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ .metadata }}
spec:
  selector:
    matchLabels: {{- .selector | nindent 6 }}
  {{- if include "hawser.text" .values.maxUnavailable }}
  maxUnavailable: {{ .values.maxUnavailable }}
  {{- else if include "hawser.text" .values.minAvailable }}
  minAvailable: {{ .values.minAvailable }}
  {{- else }}
  maxUnavailable: 1
  {{- end }}
  {{- with .values.unhealthyPodEvictionPolicy }}
  unhealthyPodEvictionPolicy: {{ . }}
  {{- end }}
{{- end }}
{{- end }}
