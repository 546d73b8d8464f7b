{{/*
Brings the values into the form that the other templates expect, and gathers .valueNotes about those without effect.
Helm renders files in no promised order, so each of them starts with this, and only the first call does the work.

Helm hides values.schema.json from templates. files/schema.json is the copy that `make manifests` keeps.
*/}}
{{- define "hawser.readValues" -}}
{{- if not (hasKey . "valueNotes") }}
  {{- $_ := set . "valueNotes" dict }}
  {{- $schema := .Files.Get "files/schema.json" | fromJson }}
  {{- include "hawser.readSection" (dict "notes" .valueNotes "definitions" $schema.definitions "schema" $schema "values" .Values "prefix" "") }}
  {{- include "hawser.addNewerValues" . }}
  {{- include "hawser.settleValues" . }}
{{- end }}
{{- end }}

{{/* Reads one map of values, and those below it, by the part of the schema that describes it. */}}
{{- define "hawser.readSection" -}}
{{- range $name, $value := .values }}
  {{- $path := print $.prefix $name }}
  {{- $schema := get $.schema.properties $name | default dict }}
  {{- $kind := get $schema "$ref" | base }}
  {{- $schema = get $.definitions $kind | default $schema }}
  {{- if not $schema }}
    {{- $isTheirs := false }}
    {{- range $pattern, $_ := $.schema.patternProperties }}{{ $isTheirs = or $isTheirs (regexMatch $pattern $name) }}{{ end }}
    {{- if $isTheirs }}
      {{- if include "hawser.asksForSomething" $value }}{{ $_ := set $.notes $path "Only ingress-nginx uses it." }}{{ end }}
    {{- else if not $.schema.additionalProperties }}
      {{- $_ := set $.notes $path "There is no such value. Check its spelling and its place." }}
    {{- end }}
  {{- else if or (kindIs "invalid" $value) (and (has $kind (list "map" "list" "text" "switch" "count")) (has (toJson $value) (list "[]" "{}" "\"\""))) }}
    {{- /* People write any of these for "nothing", whichever type the value has. */}}
    {{- $_ := unset $.values $name }}
  {{- else if and (eq $kind "switch") (kindIs "string" $value) }}
    {{- $_ := set $.values $name (has (lower $value) (list "true" "yes" "y" "on")) }}
  {{- else if has $kind (list "count" "port") }}
    {{- $_ := set $.values $name (kindIs "string" $value | ternary (atoi (toString $value)) (int64 $value)) }}
  {{- else if $schema.properties }}
    {{- include "hawser.readSection" (dict "notes" $.notes "definitions" $.definitions "schema" $schema "values" $value "prefix" (print $path ".")) }}
  {{- end }}
{{- end }}
{{- end }}

{{/* Whether a value switches anything on. A copy of ingress-nginx's whole values file holds much that does not. */}}
{{- define "hawser.asksForSomething" -}}
{{- if kindIs "map" . }}
  {{- range hasKey . "enabled" | ternary (pick . "enabled") . }}{{ include "hawser.asksForSomething" . }}{{ end }}
{{- else if and . (ne (toString . | lower) "false") }}true
{{- end }}
{{- end }}

{{/* `helm upgrade --reuse-values` brings the older chart's defaults in place of ours, and 0.1.0's lack these. */}}
{{- define "hawser.addNewerValues" -}}
{{- range list
  (list .Values (dict "defaultBackend" dict "gatewayAPI" dict))
  (list .Values.controller (dict "http3" dict "keda" dict "networkPolicy" dict)) }}
  {{- include "hawser.addMissing" . }}
{{- end }}
{{- include "hawser.addMissing" (list .Values.gatewayAPI (dict "className" "hawser" "createClasses" true "ports" "20000-24999" "service" dict)) }}
{{- end }}

{{/* Takes (list MAP DEFAULTS). Sprig's merge would also replace a false. */}}
{{- define "hawser.addMissing" -}}
{{- range $name, $value := last . }}
  {{- if not (hasKey (first $) $name) }}{{ $_ := set (first $) $name $value }}{{ end }}
{{- end }}
{{- end }}

{{/* Switches off what another value rules out, where ingress-nginx's chart renders such values too. */}}
{{- define "hawser.settleValues" -}}
{{- $c := .Values.controller }}
{{- $internal := $c.service.internal }}
{{- $isDaemonSet := eq $c.kind "DaemonSet" }}
{{- $wouldBePublic := and (eq ($internal.type | default $c.service.type) "LoadBalancer") (not (or $internal.annotations $internal.loadBalancerClass)) }}
{{- range list
  (list $c.keda "keda" $isDaemonSet "It needs controller.kind Deployment.")
  (list $c.autoscaling "autoscaling" $isDaemonSet "It needs controller.kind Deployment.")
  (list $c.autoscaling "autoscaling" $c.keda.enabled "controller.keda scales the pods.")
  (list $c.metrics.serviceMonitor "metrics.serviceMonitor" (not $c.metrics.enabled) "It needs controller.metrics.enabled.")
  (list $internal "service.internal" $wouldBePublic "It needs annotations or a loadBalancerClass, or its load balancer would be public.") }}
  {{- if and (first .).enabled (index . 2) }}
    {{- $_ := set (first .) "enabled" false }}
    {{- $_ := set $.valueNotes (printf "controller.%s.enabled" (index . 1)) (last .) }}
  {{- end }}
{{- end }}
{{- if and $c.scope.enabled $c.scope.namespaceSelector }}
  {{- $_ := unset $c.scope "namespaceSelector" }}
  {{- $_ := set .valueNotes "controller.scope.namespaceSelector" "controller.scope.enabled chooses the namespaces." }}
{{- end }}
{{- /* A pod must not be killed while it still accepts connections. */}}
{{- $grace := int $c.shutdownGracePeriod }}
{{- if and $grace (ge $grace (int $c.terminationGracePeriodSeconds)) }}
  {{- $grace = div $c.terminationGracePeriodSeconds 2 }}
  {{- $_ := set .valueNotes "controller.shutdownGracePeriod" (printf "controller.terminationGracePeriodSeconds must be longer, so %d is used." $grace) }}
{{- end }}
{{- $_ := set $c "shutdownGracePeriod" $grace }}
{{- end }}
