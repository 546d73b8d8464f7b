{{- include "hawser.readValues" . }}
{{- $b := .Values.defaultBackend }}
{{- if $b.enabled }}
{{- $metadata := include "hawser.defaultBackend.metadata" (dict "root" .) }}
{{- $selector := include "hawser.defaultBackend.selector" . -}}
apiVersion: apps/v1
kind: Deployment
{{ $metadata }}
spec:
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  {{- if not $b.autoscaling.enabled }}
  replicas: {{ int $b.replicaCount }}
  {{- end }}
  {{- with $b.updateStrategy }}
  strategy: {{- toYaml . | nindent 4 }}
  {{- end }}
  minReadySeconds: {{ int $b.minReadySeconds }}
  revisionHistoryLimit: {{ int .Values.revisionHistoryLimit }}
  template: {{- include "hawser.defaultBackend.pod" . | nindent 4 }}
---
apiVersion: v1
kind: Service
{{ include "hawser.defaultBackend.metadata" (dict "root" . "annotations" $b.service.annotations) }}
spec:
  selector: {{- $selector | nindent 4 }}
  {{- with include "hawser.fields" (list $b.service "type" "clusterIP" "clusterIPs" "externalIPs" "loadBalancerIP" "loadBalancerSourceRanges") }}
  {{- . | nindent 2 }}
  {{- end }}
  ports:
    - name: http
      port: {{ $b.service.servicePort }}
      targetPort: http
{{- if $b.serviceAccount.create }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "hawser.defaultBackend.metadata" (dict "root" . "name" (include "hawser.defaultBackend.serviceAccount" .)) }}
{{- end }}
{{- range $b.extraConfigMaps }}
---
apiVersion: v1
kind: ConfigMap
{{ include "hawser.defaultBackend.metadata" (dict "root" $ "name" .name "labels" .labels) }}
data: {{- include "hawser.strings" .data | nindent 2 }}
{{- end }}
{{- if $b.autoscaling.enabled }}
{{- $annotated := include "hawser.defaultBackend.metadata" (dict "root" . "annotations" $b.autoscaling.annotations) }}
---
{{ include "hawser.autoscaler" (dict "metadata" $annotated "name" (include "hawser.defaultBackend.name" .) "values" $b.autoscaling) }}
{{- end }}
{{- with include "hawser.disruptionBudget" (dict "metadata" $metadata "selector" $selector "values" $b) }}
---
{{ . }}
{{- end }}
{{- if $b.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ $metadata }}
spec:
  podSelector:
    matchLabels: {{- $selector | nindent 6 }}
  # These pods only answer, so no egress is allowed.
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - {protocol: TCP, port: {{ $b.port }}}
{{- end }}
{{- end }}
