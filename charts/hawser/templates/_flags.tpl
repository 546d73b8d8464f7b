{{/* Every flag, as a JSON map of strings. Ports and rights are derived from it, so they cannot disagree. */}}
{{- define "hawser.flags" -}}
{{- $c := .Values.controller }}
{{- $own := printf "%s/%s" (include "hawser.namespace" .) (include "hawser.fullname" .) }}
{{- $class := $c.ingressClassResource }}
{{- $classes := concat (list $class.name $c.ingressClass) ($class.aliases | default list) | compact | uniq }}
{{- $extra := $c.extraArgs | default dict }}
{{- $leads := list $class.name $c.ingressClass | compact | uniq | join "-" }}
{{- with get $extra "ingress-class" | default (get $extra "--ingress-class") }}{{ $leads = splitList "," . | first }}{{ end }}
{{- $flags := dict
  "ingress-class" (join "," $classes)
  "controller-class" ($class.controllerValue | default (printf "hawser.dev/%s" $class.name))
  "configmap" $own
  "election-id" ($c.electionID | default (printf "hawser-%s-leader" $leads))
  "http-port" $c.containerPort.http
  "https-port" $c.containerPort.https
  "healthz-port" $c.metrics.port
  "shutdown-grace-period" $c.shutdownGracePeriod
  "drain-timeout" (sub $c.terminationGracePeriodSeconds (add $c.shutdownGracePeriod 5) | min 240 | max 1)
  "state-dir" "/run/hawser/state" }}
{{- if $c.watchIngressWithoutClass }}{{ $_ := set $flags "watch-ingress-without-class" true }}{{ end }}
{{- if $c.enableTopologyAwareRouting }}{{ $_ := set $flags "enable-topology-aware-routing" true }}{{ end }}
{{- if $c.http3.enabled }}{{ $_ := set $flags "enable-http3" true }}{{ end }}
{{- if $c.reportNodeInternalIp }}{{ $_ := set $flags "report-node-internal-ip-address" true }}{{ end }}
{{- if $c.metrics.ingressNginxNames }}{{ $_ := set $flags "ingress-nginx-metrics" true }}{{ end }}
{{- with $c.electionTTL }}{{ $_ := set $flags "election-ttl" . }}{{ end }}
{{- if .Values.tcp }}{{ $_ := set $flags "tcp-services-configmap" (print $own "-tcp") }}{{ end }}
{{- if .Values.udp }}{{ $_ := set $flags "udp-services-configmap" (print $own "-udp") }}{{ end }}
{{- if $c.scope.enabled }}
  {{- $_ := set $flags "watch-namespace" ($c.scope.namespace | default "$(POD_NAMESPACE)") }}
{{- end }}
{{- with $c.scope.namespaceSelector }}{{ $_ := set $flags "watch-namespace-selector" . }}{{ end }}
{{- if .Values.defaultBackend.enabled }}
  {{- $_ := set $flags "default-backend-service" (printf "%s/%s" (include "hawser.namespace" .) (include "hawser.defaultBackend.name" .)) }}
{{- end }}

{{- if include "hawser.hasWebhook" . }}
  {{- $_ := set $flags "validating-webhook" (printf ":%d" (int $c.admissionWebhooks.port)) }}
  {{- if $c.admissionWebhooks.certManager.enabled }}
    {{- $_ := set $flags "validating-webhook-certificate" "/run/webhook/tls.crt" }}
    {{- $_ := set $flags "validating-webhook-key" "/run/webhook/tls.key" }}
  {{- else }}
    {{- $_ := set $flags "validating-webhook-name" (include "hawser.webhookName" .) }}
  {{- end }}
{{- end }}

{{- if and $c.publishService.enabled (not (hasKey $extra "publish-status-address")) }}
  {{- if $c.publishService.pathOverride }}
    {{- $_ := set $flags "publish-service" $c.publishService.pathOverride }}
  {{- else if and $c.service.enabled $c.service.external.enabled }}
    {{- $_ := set $flags "publish-service" $own }}
  {{- else if and $c.service.enabled $c.service.internal.enabled }}
    {{- $_ := set $flags "publish-service" (print $own "-internal") }}
  {{- end }}
{{- end }}

{{- if .Values.gatewayAPI.enabled }}{{ $_ := set $flags "enable-gateway-api" true }}{{ end }}

{{- range $name, $value := $c.extraArgs }}{{ $_ := set $flags (trimPrefix "--" $name) $value }}{{ end }}
{{- if include "hawser.isOn" (list $flags "enable-gateway-api") }}
  {{- range $name, $value := include "hawser.gatewayFlags" . | fromJson }}
    {{- if not (hasKey $flags $name) }}{{ $_ := set $flags $name $value }}{{ end }}
  {{- end }}
{{- end }}
{{- range $name, $value := $flags }}
  {{- $_ := set $flags $name (include "hawser.text" $value | replace "$(POD_NAMESPACE)" (include "hawser.namespace" $)) }}
{{- end }}
{{- toJson $flags }}
{{- end }}

{{/* Takes (list FLAGS NAME). A bare flag is on. */}}
{{- define "hawser.isOn" -}}
{{- $value := get (first .) (last .) | include "hawser.text" | lower }}
{{- if and (hasKey (first .) (last .)) (not (has $value (list "false" "f" "no" "n" "off" "0"))) }}true{{ end }}
{{- end }}

{{/* Takes the flags. Says "none", "fixed", "service" or "nodes". */}}
{{- define "hawser.addressSource" -}}
{{- if has (get . "update-status" | lower) (list "false" "f" "no" "n" "off" "0") }}none
{{- else if get . "publish-status-address" }}fixed
{{- else if get . "publish-service" }}service
{{- else }}nodes
{{- end }}
{{- end }}

{{/* Takes the flags. */}}
{{- define "hawser.hasHTTP3" -}}
{{ include "hawser.isOn" (list . "enable-http3") }}
{{- end }}

{{- define "hawser.hasWebhook" -}}
{{ if and .Values.controller.admissionWebhooks.enabled (not .Values.rbac.scope) }}true{{ end }}
{{- end }}

{{/* Takes the flags. */}}
{{- define "hawser.webhookPort" -}}
{{ get . "validating-webhook" | splitList ":" | last }}
{{- end }}

{{/* Takes (list $ PORT). */}}
{{- define "hawser.tcpPortName" -}}
{{ with (first .).Values.portNamePrefix }}{{ . }}-{{ end }}{{ last . }}-tcp
{{- end }}

{{/* Takes (list $ PORT). */}}
{{- define "hawser.udpPortName" -}}
{{ with (first .).Values.portNamePrefix }}{{ . }}-{{ end }}{{ last . }}-udp
{{- end }}
