{{/* Refuses values that would install something other than what they ask for. `hawser check --values` has the same rules. */}}
{{- define "hawser.check" -}}
{{- $flags := include "hawser.flags" . | fromJson }}
{{- if and .Values.rbac.scope (not (get $flags "watch-namespace")) }}
  {{- fail "rbac.scope needs controller.scope.enabled" }}
{{- end }}
{{- if and .Values.rbac.scope (eq (include "hawser.addressSource" $flags) "nodes") }}
  {{- fail "With rbac.scope, Hawser cannot read the nodes' addresses. Publish a Service, or set publish-status-address in controller.extraArgs" }}
{{- end }}
{{- $ports := pick $flags "http-port" "https-port" "healthz-port" | values }}
{{- with include "hawser.webhookPort" $flags }}
  {{- if has . $ports }}
    {{- fail (printf "Port %s is taken. Give the webhook another in controller.admissionWebhooks.port" .) }}
  {{- end }}
  {{- $ports = append $ports . }}
{{- end }}
{{- if include "hawser.hasGateways" $flags }}{{ include "hawser.checkGateways" (list . $ports) }}{{ end }}
{{- if and (include "hawser.hasHTTP3" $flags) (hasKey (.Values.udp | default dict) (get $flags "https-port")) }}
  {{- fail (printf "udp: HTTP/3 uses port %s" (get $flags "https-port")) }}
{{- end }}
{{- range $port, $_ := .Values.tcp }}
  {{- if has $port $ports }}
    {{- fail (printf "tcp: Hawser itself listens on port %s" $port) }}
  {{- end }}
{{- end }}
{{- end }}
