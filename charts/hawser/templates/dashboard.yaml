{{- include "hawser.readValues" . }}
{{- $values := .Values.controller.metrics.dashboard }}
{{- if $values.enabled }}
{{- $file := include "hawser.queries" (list . "files/panels.yaml") | fromYaml }}
{{- $source := dict "type" "prometheus" "uid" "${datasource}" }}

{{- /* Each row shares Grafana's 24 columns among its panels. */}}
{{- $panels := list }}{{ $top := 0 }}
{{- range $row := $file.rows }}
  {{- $width := div 24 (len $row.panels) }}
  {{- range $column, $panel := $row.panels }}
    {{- $targets := list }}
    {{- range $legend, $query := $panel.queries | default (dict "__auto" $panel.query) }}
      {{- $targets = append $targets (dict "refId" (print "Q" (len $targets)) "expr" $query "legendFormat" $legend "instant" (eq $row.type "stat") "datasource" $source) }}
    {{- end }}
    {{- $panels = append $panels (dict "id" (add1 (len $panels)) "type" $row.type "title" $panel.title "datasource" $source "targets" $targets
      "gridPos" (dict "x" (mul $column $width) "y" $top "w" $width "h" $row.height)
      "fieldConfig" (dict "defaults" (dict "unit" $panel.unit "color" (dict "mode" "palette-classic")) "overrides" list)) }}
  {{- end }}
  {{- $top = add $top $row.height }}
{{- end }}

{{- $variables := list (dict "name" "datasource" "type" "datasource" "query" "prometheus") }}
{{- range $file.variables }}
  {{- $variables = append $variables (merge . (dict "type" "query" "datasource" $source "refresh" 2 "sort" 1 "multi" true "includeAll" true
    "allValue" ".*" "current" (dict "text" "All" "value" "$__all"))) }}
{{- end }}

{{- $release := printf "%s/%s" (include "hawser.namespace" .) (include "hawser.fullname" .) }}
{{- $uid := print "hawser-" (sha256sum $release | trunc 12) -}}
apiVersion: v1
kind: ConfigMap
{{ include "hawser.metadata" (dict "root" . "suffix" "-dashboard" "namespace" $values.namespace "labels" $values.labels "annotations" $values.annotations) }}
data:
  {{- /* The sidecar puts every ConfigMap's files into one folder. */}}
  {{ $uid }}.json: |
    {{- dict "uid" $uid "title" (printf "Hawser (%s)" $release) "tags" (list "hawser") "schemaVersion" 39 "refresh" "30s"
      "time" (dict "from" "now-1h" "to" "now") "templating" (dict "list" $variables) "panels" $panels | toPrettyJson | nindent 4 }}
{{- end }}
