{{/* The RBAC rules that the flags call for in one namespace, or for "*" in the cluster. Takes (list $ PLACE). */}}
{{- define "hawser.rules" -}}
{{- $ := first . }}{{ $place := last . }}
{{- $flags := include "hawser.flags" $ | fromJson }}
{{- $source := include "hawser.addressSource" $flags }}
{{- $watched := get $flags "watch-namespace" | nospace | splitList "," | compact | default (list "*") }}
{{- $needsZone := include "hawser.isOn" (list $flags "enable-topology-aware-routing") }}
{{- $isOwn := eq $place (include "hawser.namespace" $) }}

{{- if has $place $watched }}
- {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [list, watch]}
- {apiGroups: [""], resources: [services], verbs: [list, watch]}
- {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
- {apiGroups: [""], resources: [secrets, configmaps], verbs: [list, watch]}
- {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
  {{- if ne $source "none" }}
- {apiGroups: [networking.k8s.io], resources: [ingresses/status], verbs: [patch]}
  {{- end }}
{{- else if not (has "*" $watched) }}
  {{- /* Objects that flags name outside the watched namespaces. */}}
  {{- $here := print $place "/" }}
  {{- if $isOwn }}
- {apiGroups: [""], resources: [secrets, configmaps], verbs: [list, watch]}
- {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
  {{- else }}
    {{- range $flag, $resource := dict "default-ssl-certificate" "secrets" "configmap" "configmaps" "tcp-services-configmap" "configmaps" "udp-services-configmap" "configmaps" }}
      {{- if hasPrefix $here (get $flags $flag) }}
- {apiGroups: [""], resources: [{{ $resource }}], resourceNames: [{{ get $flags $flag | base | quote }}], verbs: [list, watch]}
      {{- end }}
    {{- end }}
  {{- end }}
  {{- if or (hasPrefix $here (get $flags "default-backend-service")) (and (eq $source "service") (hasPrefix $here (get $flags "publish-service"))) }}
- {apiGroups: [""], resources: [services], verbs: [list, watch]}
- {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
  {{- end }}
{{- end }}

{{- if and (eq $place "*") (not $.Values.rbac.scope) }}
- {apiGroups: [networking.k8s.io], resources: [ingressclasses], verbs: [list, watch]}
  {{- if get $flags "watch-namespace-selector" }}
- {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
  {{- end }}
  {{- if or (eq $source "nodes") $needsZone }}
- {apiGroups: [""], resources: [nodes], verbs: [get]}
  {{- end }}
{{- end }}

{{- with and (include "hawser.hasWebhook" $) (get $flags "validating-webhook-name") }}
  {{- if eq $place "*" }}
# Hawser tells the API server which certificate to trust.
- {apiGroups: [admissionregistration.k8s.io], resources: [validatingwebhookconfigurations], resourceNames: [{{ quote . }}], verbs: [get, update]}
  {{- else if $isOwn }}
# The replicas share the webhook's certificate.
- {apiGroups: [""], resources: [secrets], resourceNames: [{{ quote . }}], verbs: [get, update]}
  {{- end }}
{{- end }}

{{- if and $isOwn (ne $source "none") }}
# A create cannot be limited by name.
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ get $flags "election-id" | quote }}], verbs: [get, list, watch, update]}
  {{- if ne $source "fixed" }}
# A pod finds its workload, to learn at shutdown whether a successor will come.
- {apiGroups: [""], resources: [pods], verbs: [get{{ if eq $source "nodes" }}, list, watch{{ end }}]}
    {{- if eq $.Values.controller.kind "Deployment" }}
- {apiGroups: [apps], resources: [replicasets], verbs: [get]}
    {{- end }}
- {apiGroups: [apps], resources: [{{ lower $.Values.controller.kind }}s], resourceNames: [{{ include "hawser.fullname" $ | quote }}], verbs: [get]}
  {{- end }}
{{- end }}

{{- if and $isOwn $needsZone (has $source (list "none" "fixed")) }}
# A pod finds its node, to learn its zone.
- {apiGroups: [""], resources: [pods], verbs: [get]}
{{- end }}

{{- if include "hawser.hasGateways" $flags }}{{ include "hawser.gatewayRules" . }}{{ end }}
{{- end }}
