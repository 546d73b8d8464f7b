{{- include "hawser.readValues" . }}
{{- if include "hawser.hasWebhook" . }}
{{- $webhook := .Values.controller.admissionWebhooks }}
{{- $flags := include "hawser.flags" . | fromJson }}
{{- $namespace := include "hawser.namespace" . }}
{{- $service := print (include "hawser.fullname" .) "-webhook" }}
{{- $name := get $flags "validating-webhook-name" | default (include "hawser.webhookName" .) }}
{{- $annotations := deepCopy ($webhook.annotations | default dict) }}
{{- if $webhook.certManager.enabled }}
  {{- $_ := set $annotations "cert-manager.io/inject-ca-from" (printf "%s/%s" $namespace $service) }}
{{- end }}
{{- /* The same class may be another release's in the namespaces that we do not watch. */}}
{{- $namespaces := deepCopy ($webhook.namespaceSelector | default dict) }}
{{- with get $flags "watch-namespace" | nospace | splitList "," | compact }}
  {{- $watched := dict "key" "kubernetes.io/metadata.name" "operator" "In" "values" . }}
  {{- $_ := set $namespaces "matchExpressions" (append ($namespaces.matchExpressions | default list) $watched) }}
{{- end -}}
apiVersion: v1
kind: Service
{{ include "hawser.metadata" (dict "root" . "name" $service) }}
spec:
  selector: {{- include "hawser.selector" . | nindent 4 }}
  ports:
    - name: https
      port: 443
      targetPort: admission
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
{{ include "hawser.metadata" (dict "root" . "name" $name "clusterWide" true "labels" $webhook.labels "annotations" $annotations) }}
webhooks:
  - name: validate.hawser.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: {{ $webhook.failurePolicy }}
    timeoutSeconds: {{ int $webhook.timeoutSeconds }}
    rules:
      - {apiGroups: [networking.k8s.io], apiVersions: [v1], resources: [ingresses], operations: [CREATE, UPDATE], scope: Namespaced}
    # The caBundle is filled in later. One written here would be set back at each sync.
    clientConfig:
      service: {namespace: {{ quote $namespace }}, name: {{ quote $service }}, path: /validate, port: 443}
    {{- with $namespaces }}
    namespaceSelector: {{- toYaml . | nindent 6 }}
    {{- end }}
    {{- with $webhook.objectSelector }}
    objectSelector: {{- toYaml . | nindent 6 }}
    {{- end }}
{{- if not $webhook.certManager.enabled }}
---
# Hawser fills it in. Since it exists, Hawser needs no right to create Secrets.
apiVersion: v1
kind: Secret
{{ include "hawser.metadata" (dict "root" . "name" $name) }}
type: Opaque
{{- end }}
{{- end }}
