{{- include "hawser.readValues" . }}
{{- $c := .Values.controller }}
{{- if $c.networkPolicy.enabled }}
{{- $flags := include "hawser.flags" . | fromJson }}
{{- $ports := list (get $flags "http-port") (get $flags "https-port") (include "hawser.webhookPort" $flags) }}
{{- if $c.metrics.enabled }}{{ $ports = append $ports (get $flags "healthz-port") }}{{ end }}
{{- range $port, $_ := .Values.tcp }}{{ $ports = append $ports $port }}{{ end -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "hawser.metadata" (dict "root" .) }}
spec:
  podSelector:
    matchLabels: {{- include "hawser.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        {{- range compact $ports }}
        - {protocol: TCP, port: {{ . }}}
        {{- end }}
        {{- if include "hawser.hasHTTP3" $flags }}
        - {protocol: UDP, port: {{ get $flags "https-port" }}}
        {{- end }}
        {{- range $port, $_ := .Values.udp }}
        - {protocol: UDP, port: {{ $port }}}
        {{- end }}
    {{- if include "hawser.hasGateways" $flags }}
    {{- $pools := include "hawser.gatewayPools" $flags | fromJson }}
    # The Gateways' Services lead to these.
    - ports:
        - {protocol: TCP, port: {{ int $pools.first }}, endPort: {{ sub $pools.firstUDP 1 }}}
        - {protocol: UDP, port: {{ int $pools.firstUDP }}, endPort: {{ int $pools.last }}}
        {{- if include "hawser.hasHTTP3" $flags }}
        - {protocol: UDP, port: {{ int $pools.firstHTTPS }}, endPort: {{ int $pools.lastHTTPS }}}
        {{- end }}
    {{- end }}
  # An Ingress may name any pod, and any auth service.
  egress:
    - {}
{{- end }}
