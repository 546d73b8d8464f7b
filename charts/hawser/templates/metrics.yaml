{{- include "hawser.readValues" . }}
{{- $metrics := .Values.controller.metrics }}
{{- if $metrics.enabled }}
{{- /* Tells this Service from those for traffic. */}}
{{- $mark := dict "hawser.dev/metrics" (include "hawser.fullname" .) -}}
apiVersion: v1
kind: Service
{{ include "hawser.metadata" (dict "root" . "suffix" "-metrics" "labels" (merge (dict) $mark ($metrics.service.labels | default dict)) "annotations" $metrics.service.annotations) }}
spec:
  selector: {{- include "hawser.selector" . | nindent 4 }}
  ports:
    - name: metrics
      port: {{ $metrics.service.servicePort }}
      targetPort: metrics
{{- $monitor := $metrics.serviceMonitor }}
{{- if $monitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "hawser.metadata" (dict "root" . "namespace" $monitor.namespace "labels" $monitor.additionalLabels "annotations" $monitor.annotations) }}
spec:
  selector:
    matchLabels: {{- toYaml $mark | nindent 6 }}
  namespaceSelector: {{- $monitor.namespaceSelector | default (dict "matchNames" (list (include "hawser.namespace" .))) | toYaml | nindent 4 }}
  {{- with include "hawser.fields" (list $monitor "jobLabel" "targetLabels" "sampleLimit") }}
  {{- . | nindent 2 }}
  {{- end }}
  endpoints:
    - port: metrics
      {{- with $monitor.scrapeInterval }}
      interval: {{ . }}
      {{- end }}
      {{- with include "hawser.fields" (list $monitor "scrapeTimeout" "honorLabels" "relabelings" "metricRelabelings") }}
      {{- . | nindent 6 }}
      {{- end }}
{{- end }}
{{- end }}
