{{- $c := .Values.controller }}
{{- $settings := dict "allow-snippet-annotations" $c.allowSnippetAnnotations }}
{{- range $key, $value := $c.config }}{{ $_ := set $settings $key $value }}{{ end -}}
apiVersion: v1
kind: ConfigMap
{{ include "hawser.metadata" (dict "root" . "annotations" $c.configAnnotations) }}
data: {{- include "hawser.strings" $settings | nindent 2 }}
{{- with .Values.tcp }}
---
apiVersion: v1
kind: ConfigMap
{{ include "hawser.metadata" (dict "root" $ "suffix" "-tcp" "annotations" (dig "tcp" "annotations" nil $c)) }}
data: {{- include "hawser.strings" . | nindent 2 }}
{{- end }}
