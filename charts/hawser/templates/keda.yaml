{{- include "hawser.readValues" . }}
{{- $keda := .Values.controller.keda }}
{{- $version := $keda.apiVersion | default "keda.sh/v1alpha1" }}
{{- if $keda.enabled -}}
apiVersion: {{ $version }}
kind: ScaledObject
{{ include "hawser.metadata" (dict "root" . "annotations" ($keda.scaledObject | default dict).annotations) }}
spec:
  scaleTargetRef:
    {{- /* KEDA 1 has a group of its own, and another name for this field. */}}
    {{ hasPrefix "keda.k8s.io/" $version | ternary "deploymentName" "name" }}: {{ include "hawser.fullname" . | quote }}
  {{- range $field, $name := dict "minReplicaCount" "minReplicas" "maxReplicaCount" "maxReplicas" "pollingInterval" "pollingInterval" "cooldownPeriod" "cooldownPeriod" }}
  {{- if hasKey $keda $name }}
  {{ $field }}: {{ get $keda $name }}
  {{- end }}
  {{- end }}
  {{- with $keda.fallback }}
  fallback: {{- merge (dict) . (dict "failureThreshold" 3 "replicas" $keda.maxReplicas) | toYaml | nindent 4 }}
  {{- end }}
  triggers: {{- $keda.triggers | default list | toYaml | nindent 4 }}
  advanced:
    restoreToOriginalReplicaCount: {{ $keda.restoreToOriginalReplicaCount | default false }}
    {{- with $keda.behavior }}
    horizontalPodAutoscalerConfig:
      behavior: {{- toYaml . | nindent 8 }}
    {{- end }}
{{- end }}
