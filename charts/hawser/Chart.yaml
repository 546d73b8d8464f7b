apiVersion: v2
name: hawser
description: A Kubernetes ingress controller that drives HAProxy, for people leaving ingress-nginx
type: application
# `make manifests` copies both versions from Cargo.toml.
version: 0.2.0
appVersion: 0.2.0
# EndpointSlices and disruption budgets are v1 since 1.21. "-0" admits the suffixes that clouds add.
kubeVersion: ">=1.21.0-0"
keywords: [ingress, haproxy, ingress-nginx]
