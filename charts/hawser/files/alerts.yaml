# templates/_queries.tpl fills in the words that start with an at sign.
rules:
  - alert: HawserRouteClosed
    expr: max by (job, namespace) (hawser_problems{@own, reason="RouteClosed"}) > 0
    for: 2m
    labels: {severity: critical}
    annotations:
      summary: Routes answer 503, because their protection cannot be applied.
      description: To see which and why, run `kubectl get events -A --field-selector reason=RouteClosed` or `hawser check`.

  # One bad minute stays in the rate for five more.
  - alert: HawserGatewayRouteFailing
    expr: >-
      sum by (job, @namespace, kind, route, gateway, reason)
      (rate(hawser_request_errors_total{@release, gateway!="", reason=~"route_closed|invalid_backend"}[5m])) > 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: A route of Gateway API fails requests, because a rule cannot be served as it is written.
      description: >-
        {{ $labels.kind }} {{ $labels.@namespace }}/{{ $labels.route }} of Gateway {{ $labels.gateway }} fails them with
        {{ $labels.reason }}. Its status has the cause and the remedy.

  # cert-manager renews a 90-day certificate with 30 days left.
  - alert: HawserCertificateExpiring
    expr: min by (job, @namespace, secret, gateway) (hawser_certificate_expiry_timestamp_seconds{@release}) - time() < 14 * 86400
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: A certificate that is being served has less than 14 days left.
      description: >-
        Renew {{ if $labels.secret }}the Secret {{ $labels.@namespace }}/{{ $labels.secret }}{{ else }}the default
        certificate{{ end }}{{ if $labels.gateway }} of Gateway {{ $labels.gateway }}{{ end }}. Time left: {{ $value | humanizeDuration }}.

  - alert: HawserConnectionLimitReached
    # Clients may take seven eighths of the connections.
    expr: >-
      sum by (job, namespace) (increase(hawser_haproxy_connection_limit_reached_total{@own}[15m])) > 2 or max by (job, namespace)
      (min_over_time(hawser_haproxy_connections{@own}[5m]) / hawser_haproxy_max_connections{@own}) > 0.87
    labels: {severity: warning}
    annotations:
      summary: HAProxy held as many connections as it may, for long or again and again, so new clients had to wait.
      description: Add replicas, or give each more memory or CPU.

  - alert: HawserNoLeader
    expr: max by (job, namespace) (hawser_leader{@own}) == 0
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: No replica leads, so new Ingresses get no address.
      description: Traffic is not affected. The log says why the Lease cannot be taken.

  # Under rbac.scope, IngressClasses are never heard of.
  - alert: HawserWatchStale
    expr: max by (job, namespace, pod) (hawser_watch_age_seconds{@own, resource!="ingressclasses"}) > 120
    for: 3m
    labels: {severity: critical}
    annotations:
      summary: A replica does not hear from the API server.
      description: Pod {{ $labels.pod }} serves what it knew {{ $value | humanizeDuration }} ago, and may send requests to pods that are gone.

  - alert: HawserReloadFailed
    expr: min by (job, namespace, pod) (hawser_last_reload_successful{@own}) == 0
    for: 2m
    labels: {severity: critical}
    annotations:
      summary: HAProxy cannot load its configuration.
      description: Some changes, such as settings, do not reach pod {{ $labels.pod }}. Its log has HAProxy's reason.
