{{- include "hawser.readValues" . }}
{{- $values := .Values.controller.metrics.prometheusRule }}
{{- if $values.enabled }}
{{- $without := $values.without | default list }}
{{- if eq (include "hawser.flags" . | fromJson | include "hawser.addressSource") "none" }}
  {{- $without = append $without "HawserNoLeader" }}
{{- end }}
{{- $rules := list }}
{{- range (include "hawser.queries" (list . "files/alerts.yaml") | fromYaml).rules }}
  {{- if not (has .alert $without) }}{{ $rules = append $rules . }}{{ end }}
{{- end -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "hawser.metadata" (dict "root" . "namespace" $values.namespace "labels" $values.additionalLabels "annotations" $values.annotations) }}
spec:
  groups:
    - name: hawser
      rules: {{- concat $rules ($values.rules | default list) | toYaml | nindent 8 }}
{{- end }}
