{{- include "hawser.readValues" . }}
{{- $c := .Values.controller }}
{{- if eq $c.kind "Deployment" }}
{{- include "hawser.disruptionBudget" (dict "metadata" (include "hawser.metadata" (dict "root" .)) "selector" (include "hawser.selector" .) "values" $c) }}
{{- end }}
