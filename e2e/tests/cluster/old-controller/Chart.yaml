apiVersion: v2
name: ingress-nginx
description: Traefik's ingress-nginx provider, with the objects, labels and values that the migration guide relies on
version: 0.0.0
