version: 2
updates:
  # Daily, since a new patch of HAProxy is often a security fix.
  - package-ecosystem: docker
    directory: /
    schedule: {interval: daily}
    ignore:
      # Another series of HAProxy, or another Rust, takes more than a new tag.
      - dependency-name: "*"
        update-types: [version-update:semver-major, version-update:semver-minor]

  - package-ecosystem: cargo
    directory: /
    schedule: {interval: weekly}
    groups:
      # These change their major versions together.
      kubernetes: {patterns: [kube, kube-*, k8s-openapi]}
      compatible: {update-types: [minor, patch]}

  - package-ecosystem: gomod
    directory: /e2e/conformance
    schedule: {interval: monthly}
    ignore:
      # The suite must be that of the Gateway API that Hawser serves.
      - dependency-name: sigs.k8s.io/gateway-api*
    groups:
      go: {patterns: ["*"]}

  - package-ecosystem: github-actions
    directory: /
    schedule: {interval: monthly}
    groups:
      actions: {patterns: ["*"]}
