# Replicas of two releases run side by side during an upgrade, and must agree on all of this.
# CLASS stands for the first ingress class.
lease: hawser-CLASS-leader
webhook_secret:
  name: hawser-CLASS-admission
  keys: [ca.crt, tls.crt, tls.key]
# Browsers keep these across an upgrade. Each pod listens on port 8080.
affinity_cookies:
  - {pod: 10.250.0.1, cookie: INGRESSCOOKIE=14d8a9eaecbfe5d5}
  - {pod: 10.250.0.2, cookie: INGRESSCOOKIE=b58b2edbfb857725}
# The cookie of a client that a canary's pod serves.
canary_cookie: {pod: 10.250.0.3, cookie: INGRESSCOOKIE=74557abf7e60b854.c}
