apiVersion: v1
kind: Service
metadata:
  name: ingress-nginx-controller
  labels: {{ include "labels" . }}
  annotations: {{ toJson .Values.controller.service.annotations }}
spec:
  type: LoadBalancer
  loadBalancerClass: {{ .Values.balancerClass }}
  selector: {{ include "labels" . }}
  ports: [{name: http, port: 80, targetPort: http}, {name: https, port: 443, targetPort: https}]
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: {{ .Release.Namespace }}
  labels: {{ include "labels" . }}
  annotations: {{ toJson .Values.controller.ingressClassResource.annotations }}
spec: {controller: hawser.test/{{ .Release.Namespace }}}
{{- if .Values.controller.admissionWebhooks.enabled }}
---
# Nothing answers it, as when ingress-nginx's pods are gone.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: {{ .Release.Namespace }}-admission}
webhooks:
  - name: validate.nginx.ingress.kubernetes.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: {{ .Release.Namespace }}}
    rules: [{apiGroups: [networking.k8s.io], apiVersions: [v1], resources: [ingresses], operations: [CREATE, UPDATE]}]
    clientConfig:
      service: {namespace: {{ .Release.Namespace }}, name: ingress-nginx-controller-admission}
{{- end }}
