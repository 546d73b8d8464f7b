{{- include "hawser.readValues" . }}
{{- $c := .Values.controller }}
{{- $settings := dict "allow-snippet-annotations" ($c.allowSnippetAnnotations | default false) }}
{{- $headers := dict "add-headers" $c.addHeaders "proxy-set-headers" $c.proxySetHeaders }}
{{- range $key, $data := $headers }}
  {{- if $data }}{{ $_ := set $settings $key (printf "%s/%s-%s" (include "hawser.namespace" $) (include "hawser.fullname" $) $key) }}{{ end }}
{{- end }}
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
{{- with .Values.udp }}
---
apiVersion: v1
kind: ConfigMap
{{ include "hawser.metadata" (dict "root" $ "suffix" "-udp" "annotations" (dig "udp" "annotations" nil $c)) }}
data: {{- include "hawser.strings" . | nindent 2 }}
{{- end }}
{{- range $key, $data := $headers }}
{{- with $data }}
---
apiVersion: v1
kind: ConfigMap
{{ include "hawser.metadata" (dict "root" $ "suffix" (print "-" $key)) }}
data: {{- include "hawser.strings" . | nindent 2 }}
{{- end }}
{{- end }}
