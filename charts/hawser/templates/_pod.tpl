{{- define "hawser.pod" -}}
{{- $c := .Values.controller -}}
metadata:
  labels: {{- include "hawser.labels" (list . $c.podLabels) | nindent 4 }}
  {{- with $c.podAnnotations }}
  annotations: {{- include "hawser.strings" . | nindent 4 }}
  {{- end }}
spec:
  serviceAccountName: {{ include "hawser.serviceAccount" . | quote }}
  automountServiceAccountToken: true
  # Every flag is also a HAWSER_* variable, which those of a Service named hawser would collide with.
  enableServiceLinks: false
  terminationGracePeriodSeconds: {{ int $c.terminationGracePeriodSeconds }}
  dnsPolicy: {{ $c.dnsPolicy | default (empty $c.hostNetwork | ternary "ClusterFirst" "ClusterFirstWithHostNet") }}
  {{- with include "hawser.fields" (list $c "hostNetwork" "dnsConfig" "hostAliases" "priorityClassName" "runtimeClassName" "nodeSelector" "tolerations" "shareProcessNamespace") }}
  {{- . | nindent 2 }}
  {{- end }}
  {{- with .Values.imagePullSecrets }}
  imagePullSecrets: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- with $c.affinity }}
  affinity: {{- include "hawser.expand" (list $ .) | nindent 4 }}
  {{- end }}
  {{- with $c.topologySpreadConstraints }}
  topologySpreadConstraints:
    {{- range . }}
    {{- $ours := dict "labelSelector" (.labelSelector | default (dict "matchLabels" (include "hawser.selector" $ | fromYaml))) }}
    {{- include "hawser.expand" (list $ (list (merge $ours .))) | nindent 4 }}
    {{- end }}
  {{- end }}
  securityContext: {{- include "hawser.podSecurity" . | nindent 4 }}
  {{- with $c.extraInitContainers }}
  initContainers: {{- toYaml . | nindent 4 }}
  {{- end }}
  containers:
    - {{ include "hawser.container" . | indent 6 | trim }}
    {{- with $c.extraContainers }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  volumes:
    # Private keys pass through it.
    - name: state
      emptyDir:
        medium: Memory
    {{- if and (include "hawser.hasWebhook" .) $c.admissionWebhooks.certManager.enabled }}
    # Optional, so that traffic never waits for cert-manager.
    - name: webhook
      secret:
        secretName: {{ include "hawser.fullname" . }}-webhook
        optional: true
    {{- end }}
    {{- with $c.extraVolumes }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}

{{- define "hawser.container" -}}
{{- $c := .Values.controller }}
{{- $flags := include "hawser.flags" . | fromJson }}
{{- $security := deepCopy ($c.containerSecurityContext | default dict) -}}
name: controller
image: {{ include "hawser.image" . | quote }}
imagePullPolicy: {{ $c.image.pullPolicy }}
{{- if $c.hostNetwork }}
{{- /* The host's network forbids the sysctl, so these copies carry a file capability. */}}
{{- $added := append (dig "capabilities" "add" list $security) "NET_BIND_SERVICE" | uniq }}
{{- $security = mergeOverwrite $security (dict "capabilities" (dict "add" $added)) }}
command: [/usr/local/lib/hawser/net-bind/hawser, --haproxy=/usr/local/lib/hawser/net-bind/haproxy]
{{- end }}
args:
  {{- range $name, $value := $flags }}
  {{- /* An empty --watch-namespace or --watch-namespace-selector means all, and needs its equals sign. */}}
  - {{ or (ne $value "") (hasPrefix "watch-namespace" $name) | ternary (printf "--%s=%s" $name $value) (print "--" $name) | quote }}
  {{- end }}
env:
  - name: POD_NAME
    valueFrom: {fieldRef: {fieldPath: metadata.name}}
  - name: POD_NAMESPACE
    valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
  - name: POD_IP
    valueFrom: {fieldRef: {fieldPath: status.podIP}}
  {{- with $c.extraEnvs }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
ports:
  {{- $hostPorts := and $c.hostPort.enabled (not $c.hostNetwork) }}
  {{- range $name := list "http" "https" }}
  - name: {{ $name }}
    containerPort: {{ get $flags (print $name "-port") }}
    {{- /* See services.yaml. */}}
    {{- if include "hawser.hasHTTP3" $flags }}
    protocol: TCP
    {{- end }}
    {{- if $hostPorts }}
    hostPort: {{ get $c.hostPort.ports $name }}
    {{- end }}
  {{- end }}
  {{- if include "hawser.hasHTTP3" $flags }}
  - name: http3
    containerPort: {{ get $flags "https-port" }}
    protocol: UDP
    {{- if $hostPorts }}
    hostPort: {{ $c.hostPort.ports.https }}
    {{- end }}
  {{- end }}
  - name: metrics
    containerPort: {{ get $flags "healthz-port" }}
  {{- if include "hawser.hasWebhook" . }}
  - name: admission
    containerPort: {{ include "hawser.webhookPort" $flags }}
  {{- end }}
  {{- range $port, $_ := .Values.tcp }}
  - name: {{ include "hawser.tcpPortName" (list $ $port) }}
    containerPort: {{ $port }}
    {{- if $hostPorts }}
    hostPort: {{ $port }}
    {{- end }}
  {{- end }}
  {{- range $port, $_ := .Values.udp }}
  - name: {{ include "hawser.udpPortName" (list $ $port) }}
    containerPort: {{ $port }}
    protocol: UDP
    {{- if $hostPorts }}
    hostPort: {{ $port }}
    {{- end }}
  {{- end }}
{{- /* ingress-nginx's values ask /healthz, which here answers before the routes are loaded. */}}
{{- if eq (dig "httpGet" "path" "" ($c.readinessProbe | default dict)) "/healthz" }}
  {{- $_ := set $c.readinessProbe.httpGet "path" "/readyz" }}
{{- end }}
{{- with include "hawser.fields" (list $c "startupProbe" "livenessProbe" "readinessProbe" "lifecycle" "resources" "resizePolicy") }}
{{ . }}
{{- end }}
securityContext: {{- toYaml $security | nindent 2 }}
volumeMounts:
  - name: state
    mountPath: /run/hawser
  {{- if and (include "hawser.hasWebhook" .) $c.admissionWebhooks.certManager.enabled }}
  - name: webhook
    mountPath: /run/webhook
    readOnly: true
  {{- end }}
  {{- with $c.extraVolumeMounts }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{- define "hawser.podSecurity" -}}
{{- $c := .Values.controller }}
{{- $security := $c.podSecurityContext | default dict }}
{{- /* A safe sysctl, which opens ports 80 and 443 without a capability. */}}
{{- $values := empty $c.hostNetwork | ternary (dict "net.ipv4.ip_unprivileged_port_start" 0) dict }}
{{- range $security.sysctls }}{{ $_ := set $values .name .value }}{{ end }}
{{- range $name, $value := $c.sysctls }}{{ $_ := set $values $name $value }}{{ end }}
{{- $sysctls := list }}
{{- range $name, $value := $values }}{{ $sysctls = append $sysctls (dict "name" $name "value" (include "hawser.text" $value)) }}{{ end }}
{{- $sysctls | empty | ternary dict (dict "sysctls" $sysctls) | merge (omit $security "sysctls") | toYaml }}
{{- end }}

{{/* Takes (list $ VALUE). In ingress-nginx's chart these values are templates, which may ask for its names. */}}
{{- define "hawser.expand" -}}
{{ tpl (last . | toYaml | replace "\"ingress-nginx.name\"" "\"hawser.name\"" | replace "\"ingress-nginx.fullname\"" "\"hawser.fullname\"") (first .) }}
{{- end }}
