{{/* Refuses values that would install something other than what they ask for. */}}
{{- define "hawser.check" -}}
{{- $c := .Values.controller }}
{{- $flags := include "hawser.flags" . | fromJson }}
{{- if .Values.udp }}
  {{- fail "Hawser does not forward UDP. Remove `udp`, and give those ports a LoadBalancer Service of their own" }}
{{- end }}
{{- if $c.scope.namespaceSelector }}
  {{- fail "Hawser cannot choose namespaces by label. Replace controller.scope.namespaceSelector with controller.scope.enabled and a comma list in controller.scope.namespace" }}
{{- end }}
{{- if and .Values.rbac.scope (not (get $flags "watch-namespace")) }}
  {{- fail "rbac.scope needs controller.scope.enabled" }}
{{- end }}
{{- if and .Values.rbac.scope (eq (include "hawser.addressSource" $flags) "nodes") }}
  {{- fail "With rbac.scope, Hawser cannot read the nodes' addresses. Publish a Service, or set publish-status-address in controller.extraArgs" }}
{{- end }}
{{- if ge (int $c.shutdownGracePeriod) (int $c.terminationGracePeriodSeconds) }}
  {{- fail "controller.terminationGracePeriodSeconds must be longer than controller.shutdownGracePeriod, or pods are killed while they accept connections" }}
{{- end }}
{{- if and $c.autoscaling.enabled (eq $c.kind "DaemonSet") }}
  {{- fail "controller.autoscaling needs controller.kind Deployment" }}
{{- end }}
{{- if and $c.metrics.serviceMonitor.enabled (not $c.metrics.enabled) }}
  {{- fail "controller.metrics.serviceMonitor needs controller.metrics.enabled" }}
{{- end }}
{{- $internal := $c.service.internal }}
{{- if and $c.service.enabled $internal.enabled (eq ($internal.type | default $c.service.type) "LoadBalancer") (not (or $internal.annotations $internal.loadBalancerClass)) }}
  {{- fail "controller.service.internal needs annotations or a loadBalancerClass, or its load balancer would be public" }}
{{- end }}
{{- $ports := pick $flags "http-port" "https-port" "healthz-port" | values }}
{{- with include "hawser.webhookPort" $flags }}
  {{- if has . $ports }}
    {{- fail (printf "Port %s is taken. Give the webhook another in controller.admissionWebhooks.port" .) }}
  {{- end }}
  {{- $ports = append $ports . }}
{{- end }}
{{- range $port, $_ := .Values.tcp }}
  {{- if has $port $ports }}
    {{- fail (printf "tcp: Hawser itself listens on port %s" $port) }}
  {{- end }}
{{- end }}
{{- end }}

{{/* ingress-nginx's values that are set and have no effect here. The schema lets the same ones pass. */}}
{{- define "hawser.ignored" -}}
{{- $paths := list "defaultBackend.enabled" "dhParam" "podSecurityPolicy.enabled" }}
{{- range list "admissionWebhooks.patch.enabled" "configMapNamespace" "containerName" "customTemplate.configMapName"
  "disableLeaderElection" "enableAnnotationValidations" "enableMimalloc" "enableTopologyAwareRouting" "existingPsp"
  "extraModules" "healthCheckHost" "healthCheckPath" "hostname" "image.image" "image.registry" "keda.enabled"
  "maxmindLicenseKey" "name" "networkPolicy.enabled" "opentelemetry.enabled" "tcp.configMapNamespace" }}
  {{- $paths = append $paths (print "controller." .) }}
{{- end }}
{{- range $path := $paths }}
  {{- $value := $.Values }}
  {{- range splitList "." $path }}{{ if $value }}{{ $value = index $value . }}{{ end }}{{ end }}
  {{- if $value }}{{ print "\n  " $path }}{{ end }}
{{- end }}
{{- end }}
