apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [hawser.yaml]
images:
  - name: registry.example/hawser
    # The image that you have pushed.
    newName: registry.example/hawser
    newTag: 0.2.0
