# Each family, with values that its labels take for the site in released/metrics.rs.
hawser_apply_duration_seconds: {type: histogram, labels: {le: [+Inf], method: [load, update]}}
hawser_build_info: {type: gauge, labels: {version: ['*']}}
hawser_certificate_expiry_timestamp_seconds: {type: gauge, labels: {host: [a.test], namespace: ['*'], secret: [tls]}}
hawser_change_duration_seconds: {type: histogram, labels: {le: [+Inf]}}
hawser_draining_objects: {type: gauge, labels: {}}
hawser_dropped_records_total: {type: counter, labels: {}}
hawser_endpoints: {type: gauge, labels: {namespace: ['*'], port: ['80'], service: [web]}}
hawser_haproxy_connections: {type: gauge, labels: {}}
hawser_haproxy_cpu_seconds_total: {type: counter, labels: {}}
hawser_haproxy_max_connections: {type: gauge, labels: {}}
hawser_haproxy_requests_total: {type: counter, labels: {}}
hawser_haproxy_resident_memory_bytes: {type: gauge, labels: {}}
hawser_haproxy_threads: {type: gauge, labels: {}}
hawser_last_reload_successful: {type: gauge, labels: {}}
hawser_leader: {type: gauge, labels: {}}
hawser_model_objects: {type: gauge, labels: {kind: [backend, certificate, host]}}
hawser_problems: {type: gauge, labels: {reason: [Conflict, IgnoredSetting, InvalidAnnotation, InvalidRule, InvalidSetting, RouteClosed, UnsupportedAnnotation, UnusableBackend, UnusableCertificate]}}
hawser_proxy_errors_total: {type: counter, labels: {reason: [agent_failed, auth_failed, backend_reset, backend_timeout, bad_request, bad_response, blocked, body_too_large, client_certificate, client_timeout, connect_timeout, connection_limited, connection_refused, internal, method_not_allowed, misdirected, no_endpoints, no_route, rate_limited, route_closed, shutting_down, source_range, unauthorized, uri_too_long]}}
hawser_reload_failures_total: {type: counter, labels: {}}
hawser_reloads_total: {type: counter, labels: {reason: [command_failed, dynamic_updates_off, header_room, settings, start, tcp_ports, worker_frozen, worker_lost]}}
hawser_request_bytes_total: {type: counter, labels: {host: [a.test], ingress: [a], namespace: ['*'], service: [web]}}
hawser_request_duration_seconds: {type: histogram, labels: {host: [a.test], ingress: [a], le: [+Inf], namespace: ['*'], service: [web]}}
hawser_request_errors_total: {type: counter, labels: {host: [a.test], ingress: [a], namespace: ['*'], reason: [source_range], service: [web]}}
hawser_requests_total: {type: counter, labels: {host: [a.test], ingress: [a], namespace: ['*'], service: [web], status: ['200', '403']}}
hawser_response_bytes_total: {type: counter, labels: {host: [a.test], ingress: [a], namespace: ['*'], service: [web]}}
hawser_status_writes_total: {type: counter, labels: {result: [conflict, failed, gone, written]}}
hawser_syncs_total: {type: counter, labels: {}}
hawser_watch_age_seconds: {type: gauge, labels: {resource: [endpointslices, ingressclasses, ingresses, leases, secrets, services], watched_namespace: ['*']}}
nginx_ingress_controller_build_info: {type: gauge, labels: {controller_class: ['*'], controller_namespace: ['*'], controller_pod: ['*'], release: ['*']}}
nginx_ingress_controller_bytes_sent: {type: histogram, labels: {canary: [''], controller_class: ['*'], controller_namespace: ['*'], controller_pod: ['*'], host: [a.test], ingress: [a], le: [+Inf], method: [GET], namespace: ['*'], path: [/], service: [web], status: ['200', '403']}}
nginx_ingress_controller_config_hash: {type: gauge, labels: {controller_class: ['*'], controller_namespace: ['*'], controller_pod: ['*']}}
nginx_ingress_controller_config_last_reload_successful: {type: gauge, labels: {controller_class: ['*'], controller_namespace: ['*'], controller_pod: ['*']}}
nginx_ingress_controller_config_last_reload_successful_timestamp_seconds: {type: gauge, labels: {controller_class: ['*'], controller_namespace: ['*'], controller_pod: ['*']}}
nginx_ingress_controller_connect_duration_seconds: {type: histogram, labels: {canary: [''], controller_class: ['*'], controller_namespace: ['*'], controller_pod: ['*'], host: [a.test], ingress: [a], le: [+Inf], method: [GET], namespace: ['*'], path: [/], service: [web], status: ['200', '403']}}
nginx_ingress_controller_errors: {type: counter, labels: {controller_class: ['*'], controller_namespace: ['*'], controller_pod: ['*']}}
nginx_ingress_controller_header_duration_seconds: {type: histogram, labels: {canary: [''], controller_class: ['*'], controller_namespace: ['*'], controller_pod: ['*'], host: [a.test], ingress: [a], le: [+Inf], method: [GET], namespace: ['*'], path: [/], service: [web], status: ['200', '403']}}
nginx_ingress_controller_leader_election_status: {type: gauge, labels: {controller_class: ['*'], controller_namespace: ['*'], controller_pod: ['*'], name: ['*']}}
nginx_ingress_controller_nginx_process_connections: {type: gauge, labels: {controller_class: ['*'], controller_namespace: ['*'], controller_pod: ['*'], state: [active]}}
nginx_ingress_controller_nginx_process_cpu_seconds_total: {type: counter, labels: {controller_class: ['*'], controller_namespace: ['*'], controller_pod: ['*']}}
nginx_ingress_controller_nginx_process_requests_total: {type: counter, labels: {controller_class: ['*'], controller_namespace: ['*'], controller_pod: ['*']}}
nginx_ingress_controller_nginx_process_resident_memory_bytes: {type: gauge, labels: {controller_class: ['*'], controller_namespace: ['*'], controller_pod: ['*']}}
nginx_ingress_controller_orphan_ingress: {type: gauge, labels: {controller_class: ['*'], controller_namespace: ['*'], controller_pod: ['*'], ingress: [a], namespace: ['*'], type: [no-endpoint]}}
nginx_ingress_controller_request_duration_seconds: {type: histogram, labels: {canary: [''], controller_class: ['*'], controller_namespace: ['*'], controller_pod: ['*'], host: [a.test], ingress: [a], le: [+Inf], method: [GET], namespace: ['*'], path: [/], service: [web], status: ['200', '403']}}
nginx_ingress_controller_request_size: {type: histogram, labels: {canary: [''], controller_class: ['*'], controller_namespace: ['*'], controller_pod: ['*'], host: [a.test], ingress: [a], le: [+Inf], method: [GET], namespace: ['*'], path: [/], service: [web], status: ['200', '403']}}
nginx_ingress_controller_requests: {type: counter, labels: {canary: [''], controller_class: ['*'], controller_namespace: ['*'], controller_pod: ['*'], host: [a.test], ingress: [a], method: [GET], namespace: ['*'], path: [/], service: [web], status: ['200', '403']}}
nginx_ingress_controller_response_duration_seconds: {type: histogram, labels: {canary: [''], controller_class: ['*'], controller_namespace: ['*'], controller_pod: ['*'], host: [a.test], ingress: [a], le: [+Inf], method: [GET], namespace: ['*'], path: [/], service: [web], status: ['200', '403']}}
nginx_ingress_controller_response_size: {type: histogram, labels: {canary: [''], controller_class: ['*'], controller_namespace: ['*'], controller_pod: ['*'], host: [a.test], ingress: [a], le: [+Inf], method: [GET], namespace: ['*'], path: [/], service: [web], status: ['200', '403']}}
nginx_ingress_controller_ssl_expire_time_seconds: {type: gauge, labels: {class: ['*'], host: [a.test], identifier: ['*'], namespace: ['*'], secret_name: [tls]}}
nginx_ingress_controller_success: {type: counter, labels: {controller_class: ['*'], controller_namespace: ['*'], controller_pod: ['*']}}
process_cpu_seconds_total: {type: counter, labels: {}}
process_max_fds: {type: gauge, labels: {}}
process_open_fds: {type: gauge, labels: {}}
process_resident_memory_bytes: {type: gauge, labels: {}}
process_start_time_seconds: {type: gauge, labels: {}}
process_threads: {type: gauge, labels: {}}
process_virtual_memory_bytes: {type: gauge, labels: {}}
