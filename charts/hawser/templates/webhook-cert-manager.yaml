{{- include "hawser.readValues" . }}
{{- $manager := .Values.controller.admissionWebhooks.certManager }}
{{- if and (include "hawser.hasWebhook" .) $manager.enabled }}
{{- $name := print (include "hawser.fullname" .) "-webhook" -}}
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "hawser.metadata" (dict "root" . "name" $name) }}
spec:
  secretName: {{ $name }}
  dnsNames: [{{ $name }}.{{ include "hawser.namespace" . }}.svc]
  issuerRef: {{- $manager.issuerRef | default (dict "name" (print $name "-root")) | toYaml | nindent 4 }}
  {{- include "hawser.fields" (list $manager.admissionCert "duration" "revisionHistoryLimit") | nindent 2 }}
{{- if not $manager.issuerRef }}
---
# A root of its own keeps the caBundle the same while the pods pick up a renewed certificate.
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "hawser.metadata" (dict "root" . "name" (print $name "-root")) }}
spec:
  ca: {secretName: {{ $name }}-root}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "hawser.metadata" (dict "root" . "name" (print $name "-root")) }}
spec:
  secretName: {{ $name }}-root
  isCA: true
  commonName: Hawser webhook root
  issuerRef: {name: {{ $name }}-self-signed}
  {{- include "hawser.fields" (list $manager.rootCert "duration" "revisionHistoryLimit") | nindent 2 }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "hawser.metadata" (dict "root" . "name" (print $name "-self-signed")) }}
spec:
  selfSigned: {}
{{- end }}
{{- end }}
