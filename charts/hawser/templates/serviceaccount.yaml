{{- include "hawser.readValues" . }}
{{- if .Values.serviceAccount.create -}}
apiVersion: v1
kind: ServiceAccount
{{ include "hawser.metadata" (dict "root" . "name" (include "hawser.serviceAccount" .) "annotations" .Values.serviceAccount.annotations) }}
{{- end }}
