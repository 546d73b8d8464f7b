{{- define "hawser.name" -}}
{{ .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* Leaves room for "-internal". A hash keeps long names apart. */}}
{{- define "hawser.fullname" -}}
{{- $name := include "hawser.name" . }}
{{- $full := .Values.fullnameOverride | default (contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name)) }}
{{- if gt (len $full) 54 }}{{ printf "%s-%s" (trunc 45 $full) (sha256sum $full | trunc 8) }}{{ else }}{{ $full }}{{ end }}
{{- end }}

{{- define "hawser.namespace" -}}
{{ .Values.namespaceOverride | default .Release.Namespace }}
{{- end }}

{{/* The webhook's configuration is cluster-wide, and releases in other namespaces may have our name. */}}
{{- define "hawser.webhookName" -}}
{{ include "hawser.fullname" . }}-admission.{{ include "hawser.namespace" . }}
{{- end }}

{{- define "hawser.serviceAccount" -}}
{{ .Values.serviceAccount.name | default (empty .Values.serviceAccount.create | ternary "default" (include "hawser.fullname" .)) }}
{{- end }}

{{- define "hawser.image" -}}
{{- $image := .Values.controller.image }}
{{- $repository := required "This chart names no image. Install a released chart, or build and push an image with `make image push IMAGE=REPOSITORY:TAG`, then pass --set controller.image.repository=REPOSITORY --set controller.image.tag=TAG" $image.repository }}
{{- printf "%s:%s" $repository ($image.tag | default .Chart.AppVersion | include "hawser.text") }}{{ with $image.digest }}@{{ . }}{{ end }}
{{- end }}

{{/* A label of our own, which leaves the usual ones free to match another chart's Service. */}}
{{- define "hawser.selector" -}}
hawser.dev/controller: {{ include "hawser.fullname" . | quote }}
{{- end }}

{{/* Takes (list $ MORE_LABELS). */}}
{{- define "hawser.labels" -}}
{{- $ := first . }}
{{- $labels := dict
  "app.kubernetes.io/name" (include "hawser.name" $)
  "app.kubernetes.io/instance" $.Release.Name
  "app.kubernetes.io/component" "controller"
  "app.kubernetes.io/version" $.Chart.AppVersion
  "app.kubernetes.io/managed-by" $.Release.Service
  "helm.sh/chart" (printf "%s-%s" $.Chart.Name $.Chart.Version | replace "+" "_" | trunc 63 | trimSuffix "-") }}
{{- range list $.Values.commonLabels (last .) (include "hawser.selector" $ | fromYaml) }}
{{- range $key, $value := . }}{{ $_ := set $labels $key $value }}{{ end }}
{{- end }}
{{- include "hawser.strings" $labels }}
{{- end }}

{{/* Takes a dict: `root`, and if need be `name`, `suffix`, `namespace`, `clusterWide`, `labels`, `annotations`. */}}
{{- define "hawser.metadata" -}}
metadata:
  name: {{ .name | default (print (include "hawser.fullname" .root) (.suffix | default "")) | quote }}
  {{- if not .clusterWide }}
  namespace: {{ .namespace | default (include "hawser.namespace" .root) | quote }}
  {{- end }}
  labels: {{- include "hawser.labels" (list .root .labels) | nindent 4 }}
  {{- with .annotations }}
  annotations: {{- include "hawser.strings" . | nindent 4 }}
  {{- end }}
{{- end }}

{{/* Any value as a string. toString would write 1048576 as 1.048576e+06. */}}
{{- define "hawser.text" -}}
{{- if kindIs "string" . }}{{ . }}{{ else if kindIs "slice" . }}{{ join "," . }}{{ else if not (kindIs "invalid" .) }}{{ toJson . }}{{ end }}
{{- end }}

{{/* A map whose values must be strings, though people write `true` and `10254`. */}}
{{- define "hawser.strings" -}}
{{- $strings := dict }}
{{- range $key, $value := . }}{{ $_ := set $strings $key (include "hawser.text" $value) }}{{ end }}
{{- toYaml $strings }}
{{- end }}

{{/* Takes (list MAP KEY...), and writes those entries that are not empty. */}}
{{- define "hawser.fields" -}}
{{- $from := first . }}{{ $fields := dict }}
{{- range $key := rest . }}{{ with get $from $key }}{{ $_ := set $fields $key . }}{{ end }}{{ end }}
{{- with $fields }}{{ toYaml . }}{{ end }}
{{- end }}
