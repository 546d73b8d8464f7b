apiVersion: v2
name: hawser
description: A Kubernetes ingress controller that drives HAProxy, for people leaving ingress-nginx
type: application
version: 0.1.0
appVersion: 0.1.0
keywords: [ingress, haproxy, ingress-nginx]
