# The Grafana dashboard. A panel has one `query`, or `queries` by legend.
# templates/_queries.tpl fills in the words that start with an at sign.
variables:
  - name: namespace
    query: label_values(hawser_requests_total{@release}, @namespace)
  - name: ingress
    query: label_values(hawser_requests_total{@release, @namespace=~"$namespace"}, ingress)
  - name: gateway
    query: label_values(hawser_requests_total{@release, @namespace=~"$namespace"}, gateway)
  - name: route
    query: label_values(hawser_requests_total{@release, @namespace=~"$namespace", gateway=~"$gateway"}, route)

rows:
  - type: stat
    height: 4
    panels:
      - title: Replicas
        unit: none
        query: count(hawser_build_info{@own})
      - title: Leaders
        unit: none
        query: sum(hawser_leader{@own})
      - title: Hosts
        unit: none
        query: max(hawser_model_objects{@own, kind="host"})
      - title: Problems that close routes
        unit: none
        query: max(hawser_problems{@own, reason="RouteClosed"})
      - title: Replicas that cannot reload
        unit: none
        query: sum(1 - hawser_last_reload_successful{@own})
      - title: First certificate to expire
        unit: s
        query: min(hawser_certificate_expiry_timestamp_seconds{@release}) - time()

  - type: timeseries
    height: 8
    panels:
      - title: Requests by status
        unit: reqps
        query: sum by (status) (rate(hawser_requests_total{@release, @namespace=~"$namespace", ingress=~"$ingress", gateway=~"$gateway", route=~"$route"}[$__rate_interval]))
      - title: Latency
        unit: s
        queries:
          p50: histogram_quantile(0.5, sum by (le) (rate(hawser_request_duration_seconds_bucket{@release, @namespace=~"$namespace", ingress=~"$ingress", gateway=~"$gateway", route=~"$route"}[$__rate_interval])))
          p90: histogram_quantile(0.9, sum by (le) (rate(hawser_request_duration_seconds_bucket{@release, @namespace=~"$namespace", ingress=~"$ingress", gateway=~"$gateway", route=~"$route"}[$__rate_interval])))
          p99: histogram_quantile(0.99, sum by (le) (rate(hawser_request_duration_seconds_bucket{@release, @namespace=~"$namespace", ingress=~"$ingress", gateway=~"$gateway", route=~"$route"}[$__rate_interval])))
      - title: Failed or refused by the proxy
        unit: reqps
        query: sum by (reason) (rate(hawser_request_errors_total{@release, @namespace=~"$namespace", ingress=~"$ingress", gateway=~"$gateway", route=~"$route"}[$__rate_interval]))

  - type: timeseries
    height: 8
    panels:
      - title: Busiest Ingresses
        unit: reqps
        query: topk(10, sum by (@namespace, ingress) (rate(hawser_requests_total{@release, @namespace=~"$namespace", ingress=~"$ingress", gateway=""}[$__rate_interval])))
      - title: Ingresses with the most 5xx
        unit: reqps
        query: topk(10, sum by (@namespace, ingress) (rate(hawser_requests_total{@release, @namespace=~"$namespace", ingress=~"$ingress", gateway="", status=~"5.."}[$__rate_interval])))
      - title: Traffic
        unit: Bps
        queries:
          received: sum(rate(hawser_request_bytes_total{@release, @namespace=~"$namespace", ingress=~"$ingress", gateway=~"$gateway", route=~"$route"}[$__rate_interval]))
          sent: sum(rate(hawser_response_bytes_total{@release, @namespace=~"$namespace", ingress=~"$ingress", gateway=~"$gateway", route=~"$route"}[$__rate_interval]))

  - type: timeseries
    height: 8
    panels:
      - title: Requests by Gateway
        unit: reqps
        query: topk(10, sum by (gateway) (rate(hawser_requests_total{@release, @namespace=~"$namespace", gateway!="", gateway=~"$gateway", route=~"$route"}[$__rate_interval])))
      - title: Busiest routes of Gateways
        unit: reqps
        query: topk(10, sum by (@namespace, kind, route, gateway) (rate(hawser_requests_total{@release, @namespace=~"$namespace", gateway!="", gateway=~"$gateway", route=~"$route"}[$__rate_interval])))
      - title: Routes of Gateways with the most 5xx
        unit: reqps
        query: topk(10, sum by (@namespace, kind, route, gateway) (rate(hawser_requests_total{@release, @namespace=~"$namespace", gateway!="", gateway=~"$gateway", route=~"$route", status=~"5.."}[$__rate_interval])))

  - type: timeseries
    height: 8
    panels:
      - title: Services with the fewest endpoints
        unit: none
        query: bottomk(10, min by (@namespace, @service) (hawser_endpoints{@release, @namespace=~"$namespace"}))
      - title: Certificates with the least time left
        unit: s
        query: bottomk(10, min by (host, gateway) (hawser_certificate_expiry_timestamp_seconds{@release, @namespace=~"$namespace"}) - time())
      - title: Problems
        unit: none
        query: max by (reason) (hawser_problems{@own}) > 0

  - type: timeseries
    height: 8
    panels:
      - title: From a change to its being served, p99
        unit: s
        query: histogram_quantile(0.99, sum by (le, pod) (rate(hawser_change_duration_seconds_bucket{@own}[$__rate_interval])))
      - title: Reloads
        unit: none
        queries:
          done: sum(increase(hawser_reloads_total{@own}[$__rate_interval]))
          failed: sum(increase(hawser_reload_failures_total{@own}[$__rate_interval]))
      - title: Since the API server was heard
        unit: s
        query: max by (pod) (hawser_watch_age_seconds{@own, resource!="ingressclasses"})
      - title: Request records dropped
        unit: cps
        query: sum by (pod) (rate(hawser_dropped_records_total{@own}[$__rate_interval]))

  - type: timeseries
    height: 8
    panels:
      - title: Connections, as a share of the limit
        unit: percentunit
        query: max by (pod) (hawser_haproxy_connections{@own} / hawser_haproxy_max_connections{@own})
      - title: Processor cores
        unit: none
        queries:
          HAProxy {{pod}}: rate(hawser_haproxy_cpu_seconds_total{@own}[$__rate_interval])
          Hawser {{pod}}: rate(process_cpu_seconds_total{@own}[$__rate_interval])
      - title: Memory
        unit: bytes
        queries:
          HAProxy {{pod}}: hawser_haproxy_resident_memory_bytes{@own}
          Hawser {{pod}}: process_resident_memory_bytes{@own}
