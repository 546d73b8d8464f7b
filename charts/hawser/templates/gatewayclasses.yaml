{{- include "hawser.readValues" . }}
{{- $g := .Values.gatewayAPI }}
{{- $flags := include "hawser.flags" . | fromJson }}
{{- /* An object of an unknown kind would fail the whole release, and Ingresses with it. */}}
{{- if and (include "hawser.hasGateways" $flags) $g.createClasses (not .Values.rbac.scope) (include "hawser.hasGatewayCRDs" .) }}
{{- range list $g.className (get $flags "gateway-shared-class") | compact }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
{{ include "hawser.metadata" (dict "root" $ "name" . "clusterWide" true) }}
spec:
  controllerName: {{ get $flags "gateway-controller-name" | quote }}
{{- end }}
{{- end }}
