{{/* The flags that gatewayAPI's values call for, as a JSON map. */}}
{{- define "hawser.gatewayFlags" -}}
{{- $g := .Values.gatewayAPI }}
{{- /* Classes have different names, so releases that own different classes never serve each other's Gateways. */}}
{{- $controller := eq $g.className "hawser" | ternary "hawser.dev/gateway" (print "hawser.dev/gateway-" $g.className) }}
{{- $flags := dict
  "gateway-controller-name" ($g.controllerName | default $controller)
  "gateway-pod-selector" (print "hawser.dev/controller=" (include "hawser.fullname" .))
  "gateway-ports" $g.ports }}
{{- range $name, $value := dict
  "gateway-shared-class" $g.sharedClassName
  "gateway-proxy-protocol" $g.proxyProtocol
  "gateway-service-type" $g.service.type
  "gateway-external-traffic-policy" $g.service.externalTrafficPolicy
  "gateway-allowed-annotations" $g.service.allowedAnnotations
  "gateway-allowed-labels" $g.service.allowedLabels
  "gateway-infrastructure-services" $g.infrastructureServices }}
  {{- if $value }}{{ $_ := set $flags $name $value }}{{ end }}
{{- end }}
{{- with $g.service.annotations }}
  {{- $_ := set $flags "gateway-service-annotations" (include "hawser.strings" . | fromYaml | toJson) }}
{{- end }}
{{- /* 0 is a limit too. */}}
{{- if hasKey $g.service "maxPerNamespace" }}
  {{- $_ := set $flags "gateway-max-balancers-per-namespace" $g.service.maxPerNamespace }}
{{- end }}
{{- toJson $flags }}
{{- end }}

{{/* Takes the flags. */}}
{{- define "hawser.hasGateways" -}}
{{ include "hawser.isOn" (list . "enable-gateway-api") }}
{{- end }}

{{- define "hawser.hasGatewayCRDs" -}}
{{ if .Capabilities.APIVersions.Has "gateway.networking.k8s.io/v1/GatewayClass" }}true{{ end }}
{{- end }}

{{/* Takes the flags. Divides the ports as Hawser does, and gives a JSON map: `first`, `firstHTTPS`, `lastHTTPS`,
`firstUDP`, `last` and `isValid`. */}}
{{- define "hawser.gatewayPools" -}}
{{- $ends := get . "gateway-ports" | splitList "-" }}
{{- $first := first $ends | atoi }}{{ $end := last $ends | atoi }}
{{- $each := div (sub (add1 $end) $first) 5 }}
{{- toJson (dict
  "first" $first
  "firstHTTPS" (add $first $each)
  "lastHTTPS" (sub (add $first (mul $each 2)) 1)
  "firstUDP" (add $first (mul $each 4))
  "last" (sub (add $first (mul $each 5)) 1)
  "isValid" (and (gt $first 0) (gt $each 0) (le $end 65535))) }}
{{- end }}

{{/* Takes (list $ PORTS), where PORTS are those on which Hawser itself listens. */}}
{{- define "hawser.checkGateways" -}}
{{- $ := first . }}
{{- $flags := include "hawser.flags" $ | fromJson }}
{{- $pools := include "hawser.gatewayPools" $flags | fromJson }}
{{- if not $pools.isValid }}
  {{- fail "gatewayAPI.ports: write a range of at least five ports, such as 20000-24999" }}
{{- end }}
{{- range concat (last .) (keys ($.Values.tcp | default dict) ($.Values.udp | default dict)) }}
  {{- if and (ge (atoi .) (int $pools.first)) (le (atoi .) (int $pools.last)) }}
    {{- fail (printf "gatewayAPI.ports: Hawser has another use for port %s. Choose another range" .) }}
  {{- end }}
{{- end }}
{{- if eq (get $flags "gateway-shared-class") $.Values.gatewayAPI.className }}
  {{- fail "gatewayAPI.sharedClassName must differ from gatewayAPI.className" }}
{{- end }}
{{- end }}

{{/* What Gateway API adds to hawser.rules, with the same arguments. */}}
{{- define "hawser.gatewayRules" -}}
{{- $ := first . }}{{ $place := last . }}
{{- $flags := include "hawser.flags" $ | fromJson }}
{{- $writes := ne (include "hawser.addressSource" $flags) "none" }}
{{- $watched := get $flags "watch-namespace" | nospace | splitList "," | compact | default (list "*") }}
{{- $isOwn := eq $place (include "hawser.namespace" $) }}
{{- $withStatus := list "gateways" "listenersets" "httproutes" "grpcroutes" "tlsroutes" "tcproutes" "udproutes" "backendtlspolicies" }}

{{- if and (eq $place "*") (not $.Values.rbac.scope) }}
- {apiGroups: [gateway.networking.k8s.io], resources: [gatewayclasses], verbs: [list, watch]}
  {{- if $writes }}
- {apiGroups: [gateway.networking.k8s.io], resources: [gatewayclasses/status], verbs: [patch]}
  {{- end }}
  {{- if not (get $flags "watch-namespace-selector") }}
# A listener may admit routes by their namespaces' labels.
- {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
  {{- end }}
{{- end }}

{{- if has $place $watched }}
- {apiGroups: [gateway.networking.k8s.io], resources: [{{ join ", " $withStatus }}, referencegrants], verbs: [list, watch]}
  {{- if $writes }}
- {apiGroups: [gateway.networking.k8s.io], resources: [{{ join "/status, " $withStatus }}/status], verbs: [patch]}
  {{- end }}
{{- else if and $isOwn (not (has "*" $watched)) }}
# Every replica reads from the Gateways' Services which port is whose.
- {apiGroups: [""], resources: [services], verbs: [list, watch]}
{{- end }}

{{- $hasInfrastructure := and (has $place $watched) (include "hawser.isOn" (list $flags "gateway-infrastructure-services")) }}
{{- if and $writes (or $isOwn $hasInfrastructure) }}
# The Services' names follow from the Gateways', so they cannot be listed here.
- {apiGroups: [""], resources: [services], verbs: [create, patch, delete]}
{{- end }}
{{- end }}

{{- define "hawser.gatewayNotes" -}}
{{- $g := .Values.gatewayAPI }}
{{- $flags := include "hawser.flags" . | fromJson }}
{{- $namespace := include "hawser.namespace" . }}
{{- $controller := get $flags "gateway-controller-name" }}
{{- /* The label that Hawser puts on its Services holds this digest. */}}
{{- $selector := print "hawser.dev/gateway-controller=" (sha256sum $controller | trunc 16) }}
{{- $place := include "hawser.isOn" (list $flags "gateway-infrastructure-services") | empty | ternary (print "--namespace " $namespace) "--all-namespaces" -}}
It serves Gateways of class {{ $g.className }}, as the controller {{ $controller }}. Each gets a Service:

  kubectl get services {{ $place }} --selector {{ $selector }}
{{- with get $flags "gateway-shared-class" }}

Gateways of class {{ . }} share the ports and the address of Ingresses.
{{- end }}

`helm uninstall` leaves those Services, and so their load balancers and addresses. To remove them afterwards:

  kubectl delete services {{ $place }} --selector {{ $selector }}

{{ if include "hawser.hasGatewayCRDs" . -}}
The chart neither installs nor upgrades Gateway API's CRDs. Unless your cloud manages them, this does:
{{- else -}}
WARNING: the cluster lacks Gateway API's CRDs, and the chart does not install them. This does:
{{- end }}

  kubectl apply --server-side -f https://github.com/kubernetes-sigs/gateway-api/releases/download/v1.7.0/standard-install.yaml
{{- if or .Values.rbac.scope (not $g.createClasses) }}

The chart has made no GatewayClass. Make {{ list $g.className (get $flags "gateway-shared-class") | compact | join " and " }}, with the controllerName {{ $controller }}.
{{- else if not (include "hawser.hasGatewayCRDs" .) }}

Then run `helm upgrade` with the same values, which adds the GatewayClass. No pod restarts.
{{- end }}
{{- if and .Values.rbac.scope .Values.rbac.create }}
{{- $name := printf "%s-gateway:%s" (include "hawser.fullname" .) $namespace }}

WARNING: with rbac.scope, no Gateway is served until an administrator grants these cluster-wide rights:

  kubectl create clusterrole {{ $name }} --verb list,watch --resource namespaces,gatewayclasses.gateway.networking.k8s.io
  kubectl create clusterrole {{ $name }}:status --verb patch --resource gatewayclasses.gateway.networking.k8s.io/status
  {{- range list $name (print $name ":status") }}
  kubectl create clusterrolebinding {{ . }} --clusterrole {{ . }} --serviceaccount {{ $namespace }}:{{ include "hawser.serviceAccount" $ }}
  {{- end }}
{{- end }}
{{- if .Values.controller.hostNetwork }}

WARNING: with controller.hostNetwork, whoever reaches a node's ports {{ get $flags "gateway-ports" }} reaches the Gateways
without passing their load balancers. Close those ports in the nodes' firewall to all but the cluster.
{{- end }}
{{- end }}
