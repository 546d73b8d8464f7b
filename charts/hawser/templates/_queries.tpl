{{/*
Takes (list $ FILE), and fills in the labels that depend on how the operator scrapes us:
  @release              selects this release's series
  @own                  the same, and stricter, for series with no namespace of their own
  @namespace, @service  the labels that name an Ingress's
*/}}
{{- define "hawser.queries" -}}
{{- $ := first . }}
{{- $metrics := $.Values.controller.metrics }}
{{- $labels := include "hawser.labels" (list $ $metrics.service.labels) | fromYaml }}
{{- $job := get $labels ($metrics.serviceMonitor.jobLabel | default "") | default (print (include "hawser.fullname" $) "-metrics") }}
{{- $prefix := empty $metrics.serviceMonitor.honorLabels | ternary "exported_" "" }}
{{- $.Files.Get (last .)
  | replace "@own" (printf "@release, namespace=%q" (include "hawser.namespace" $))
  | replace "@release" (printf "job=%q" $job)
  | replace "@namespace" (print $prefix "namespace")
  | replace "@service" (print $prefix "service") }}
{{- end }}
