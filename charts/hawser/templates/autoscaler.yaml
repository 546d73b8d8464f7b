{{- include "hawser.readValues" . }}
{{- $c := .Values.controller }}
{{- if $c.autoscaling.enabled }}
{{- $metadata := include "hawser.metadata" (dict "root" . "annotations" $c.autoscaling.annotations) }}
{{- include "hawser.autoscaler" (dict "metadata" $metadata "name" (include "hawser.fullname" .) "values" $c.autoscaling "metrics" $c.autoscalingTemplate) }}
{{- end }}
