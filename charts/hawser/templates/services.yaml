{{- include "hawser.readValues" . }}
{{- $shared := .Values.controller.service }}
{{- $flags := include "hawser.flags" . | fromJson }}
{{- $services := dict }}
{{- if and $shared.enabled $shared.external.enabled }}
  {{- $_ := set $services "" $shared }}
{{- end }}
{{- if and $shared.enabled $shared.internal.enabled }}
  {{- $inherited := pick $shared "type" "labels" "enableHttp" "enableHttps" "appProtocol" "ports" "targetPorts" | deepCopy }}
  {{- $_ := set $services "-internal" (mergeOverwrite $inherited $shared.internal) }}
{{- end }}

{{- range $suffix, $service := $services }}
{{- $type := $service.type | default $shared.type }}
{{- $fields := list $service "clusterIP" "clusterIPs" "externalIPs" "internalTrafficPolicy" "ipFamilies" "ipFamilyPolicy" "sessionAffinity" "trafficDistribution" }}
{{- $nodePorts := dict }}
{{- /* The API server refuses these fields on the other types. */}}
{{- if or (has $type (list "NodePort" "LoadBalancer")) $service.externalIPs }}
  {{- $fields = append $fields "externalTrafficPolicy" }}
{{- end }}
{{- if has $type (list "NodePort" "LoadBalancer") }}
  {{- $nodePorts = $service.nodePorts | default dict }}
{{- end }}
{{- if eq $type "LoadBalancer" }}
  {{- $fields = concat $fields (list "healthCheckNodePort" "loadBalancerClass" "loadBalancerIP" "loadBalancerSourceRanges") }}
{{- end }}
{{- /*
Azure takes appProtocol as the protocol of its probe, asks for /, and sends no traffic after a 404. It is told
to probe by TCP, since any path may belong to an Ingress. With the policy Local it asks kube-proxy instead.
*/}}
{{- $annotations := $service.annotations | default dict | deepCopy }}
{{- $hasOwnProbe := keys $annotations | join " " | contains "health-probe" }}
{{- if and (eq $type "LoadBalancer") $service.appProtocol (ne (toString $service.externalTrafficPolicy) "Local") (not $hasOwnProbe) }}
  {{- range $name := list "http" "https" }}
    {{- if get $service (print "enable" (title $name)) }}
      {{- $_ := set $annotations (printf "service.beta.kubernetes.io/port_%d_health-probe_protocol" (get $service.ports $name | int)) "tcp" }}
    {{- end }}
  {{- end }}
{{- end }}
---
apiVersion: v1
kind: Service
{{ include "hawser.metadata" (dict "root" $ "suffix" $suffix "labels" $service.labels "annotations" $annotations) }}
spec:
  type: {{ $type }}
  {{- if eq $type "ExternalName" }}
  externalName: {{ required "A Service of type ExternalName needs externalName" $service.externalName | quote }}
  {{- else }}
  selector: {{- include "hawser.selector" $ | nindent 4 }}
  {{- with include "hawser.fields" $fields }}
  {{- . | nindent 2 }}
  {{- end }}
  {{- end }}
  {{- if and (eq $type "LoadBalancer") (hasKey $service "allocateLoadBalancerNodePorts") }}
  allocateLoadBalancerNodePorts: {{ $service.allocateLoadBalancerNodePorts }}
  {{- end }}
  ports:
    {{- range $name := list "http" "https" }}
    {{- if get $service (print "enable" (title $name)) }}
    - name: {{ $name }}
      port: {{ get $service.ports $name }}
      {{- /* Helm 3 merges ports by their number alone, and without this would turn the port for HTTPS into UDP. */}}
      {{- if include "hawser.hasHTTP3" $flags }}
      protocol: TCP
      {{- end }}
      targetPort: {{ get $service.targetPorts $name }}
      {{- if $service.appProtocol }}
      appProtocol: {{ $name }}
      {{- end }}
      {{- with get $nodePorts $name }}
      nodePort: {{ . }}
      {{- end }}
    {{- end }}
    {{- end }}
    {{- /* A load balancer that ends TLS leads to the HTTP port, and QUIC cannot pass it. */}}
    {{- $reachesHTTPS := has (toString $service.targetPorts.https) (list "https" (get $flags "https-port")) }}
    {{- if and (include "hawser.hasHTTP3" $flags) $service.enableHttps $reachesHTTPS }}
    - name: http3
      port: {{ $service.ports.https }}
      protocol: UDP
      targetPort: {{ get $flags "https-port" }}
      {{- with get $nodePorts "https" }}
      nodePort: {{ . }}
      {{- end }}
    {{- end }}
    {{- range $port, $_ := $.Values.tcp }}
    - name: {{ include "hawser.tcpPortName" (list $ $port) }}
      port: {{ $port }}
      targetPort: {{ include "hawser.tcpPortName" (list $ $port) }}
      {{- with get ($nodePorts.tcp | default dict) $port }}
      nodePort: {{ . }}
      {{- end }}
    {{- end }}
    {{- range $port, $_ := $.Values.udp }}
    - name: {{ include "hawser.udpPortName" (list $ $port) }}
      port: {{ $port }}
      protocol: UDP
      targetPort: {{ include "hawser.udpPortName" (list $ $port) }}
      {{- with get ($nodePorts.udp | default dict) $port }}
      nodePort: {{ . }}
      {{- end }}
    {{- end }}
{{- end }}
