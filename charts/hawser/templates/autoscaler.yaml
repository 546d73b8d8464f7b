{{- $c := .Values.controller }}
{{- if $c.autoscaling.enabled -}}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
{{ include "hawser.metadata" (dict "root" . "annotations" $c.autoscaling.annotations) }}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {{ include "hawser.fullname" . | quote }}
  {{- include "hawser.fields" (list $c.autoscaling "minReplicas" "maxReplicas" "behavior") | nindent 2 }}
  metrics:
    {{- range $resource, $percent := dict "cpu" $c.autoscaling.targetCPUUtilizationPercentage "memory" $c.autoscaling.targetMemoryUtilizationPercentage }}
    {{- if $percent }}
    - type: Resource
      resource:
        name: {{ $resource }}
        target: {type: Utilization, averageUtilization: {{ $percent }}}
    {{- end }}
    {{- end }}
    {{- with $c.autoscalingTemplate }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
