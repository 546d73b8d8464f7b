{{- $c := .Values.controller }}
{{- /* A budget for a lone replica would either allow everything or block every drain of its node. */}}
{{- if and (eq $c.kind "Deployment") (gt ($c.autoscaling.enabled | ternary $c.autoscaling.minReplicas $c.replicaCount | int) 1) -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "hawser.metadata" (dict "root" .) }}
spec:
  selector:
    matchLabels: {{- include "hawser.selector" . | nindent 6 }}
  {{- if include "hawser.text" $c.maxUnavailable }}
  maxUnavailable: {{ $c.maxUnavailable }}
  {{- else if include "hawser.text" $c.minAvailable }}
  minAvailable: {{ $c.minAvailable }}
  {{- else }}
  maxUnavailable: 1
  {{- end }}
  {{- with $c.unhealthyPodEvictionPolicy }}
  unhealthyPodEvictionPolicy: {{ . }}
  {{- end }}
{{- end }}
