{{- include "hawser.readValues" . }}
{{- $class := .Values.controller.ingressClassResource }}
{{- if and $class.enabled (not .Values.rbac.scope) }}
{{- range $name := prepend ($class.aliases | default list) $class.name | uniq }}
{{- $annotations := deepCopy ($class.annotations | default dict) }}
{{- if and $class.default (eq $name $class.name) }}
  {{- $_ := set $annotations "ingressclass.kubernetes.io/is-default-class" true }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
{{ include "hawser.metadata" (dict "root" $ "name" $name "clusterWide" true "annotations" $annotations) }}
spec:
  controller: {{ get (include "hawser.flags" $ | fromJson) "controller-class" | quote }}
{{- end }}
{{- end }}
