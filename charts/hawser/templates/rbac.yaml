{{- include "hawser.readValues" . }}
{{- if .Values.rbac.create }}
{{- $own := include "hawser.namespace" . }}
{{- $flags := include "hawser.flags" . | fromJson }}
{{- $places := get $flags "watch-namespace" | nospace | splitList "," | concat (list "*" $own) }}
{{- range pick $flags "publish-service" "default-backend-service" "default-ssl-certificate" "configmap" "tcp-services-configmap" "udp-services-configmap" }}
  {{- $places = append $places (splitList "/" . | first) }}
{{- end }}

{{- range $place := $places | compact | uniq }}
{{- with include "hawser.rules" (list $ $place) | trim }}
{{- $kind := eq $place "*" | ternary "ClusterRole" "Role" }}
{{- /* Outside our namespace, a release of the same name in another one could collide with us. */}}
{{- $name := print (include "hawser.fullname" $) (eq $place $own | ternary "" (print ":" $own)) }}
{{- $metadata := include "hawser.metadata" (dict "root" $ "name" $name "namespace" $place "clusterWide" (eq $place "*")) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ $metadata }}
rules: {{- . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ $metadata }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ include "hawser.serviceAccount" $ | quote }}
    namespace: {{ $own | quote }}
{{- end }}
{{- end }}
{{- end }}
