//! Directives that are not translated: those that can be left out, and what to write for the rest.

/// These only tune nginx. A final `*` stands for any ending.
pub const HARMLESS: [&str; 33] = [
    "access_log",
    "charset",
    "chunked_transfer_encoding",
    "client_body_buffer_size",
    "client_body_timeout",
    "client_header_timeout",
    "error_log",
    "etag",
    "grpc_socket_keepalive",
    "http2_*",
    "keepalive_*",
    "log_not_found",
    "proxy_buffering",
    "proxy_buffers",
    "proxy_busy_buffers_size",
    "proxy_headers_hash_*",
    "proxy_http_version",
    "proxy_ignore_client_abort",
    "proxy_ignore_headers",
    "proxy_max_temp_file_size",
    "proxy_pass_header",
    "proxy_request_buffering",
    "proxy_socket_keepalive",
    "proxy_ssl_session_reuse",
    "proxy_temp_file_write_size",
    "reset_timedout_connection",
    "rewrite_log",
    "send_timeout",
    "sendfile",
    "server_tokens",
    "tcp_nodelay",
    "tcp_nopush",
    "port_in_redirect",
];

/// Users notice when these are dropped, but nothing is exposed.
pub const DROPPED: [&str; 7] = [
    "sub_filter*",
    "proxy_cache*",
    "proxy_no_cache",
    "gzip*",
    "brotli*",
    "underscores_in_headers",
    "ignore_invalid_headers",
];

/// With `off` they ask for what happens anyway.
pub const OFF_ANYWAY: [&str; 6] = [
    "proxy_ssl_verify",
    "proxy_ssl_server_name",
    "proxy_redirect",
    "proxy_intercept_errors",
    "proxy_next_upstream",
    "modsecurity",
];

/// What to write in place of a directive that is not supported.
pub fn instead(name: &str) -> &'static str {
    match name {
        "proxy_pass" | "grpc_pass" => {
            "it is not supported; add a rule for a Service, of type ExternalName if it is outside the cluster"
        }
        "limit_except" => {
            "it is not supported; use if ($request_method !~ ^(GET|HEAD)$) { return 403; }"
        }
        "auth_request" => "it is not supported; use the annotation auth-url",
        "auth_basic" | "auth_basic_user_file" => {
            "it is not supported; use the annotations auth-type and auth-secret"
        }
        "error_page" | "proxy_intercept_errors" => {
            "it is not supported; use the annotation custom-http-errors"
        }
        "limit_req" | "limit_conn" => {
            "it is not supported; use the annotations limit-rps and limit-connections"
        }
        "proxy_redirect" => {
            "it is not supported; use the annotations proxy-redirect-from and proxy-redirect-to"
        }
        "proxy_cookie_path" | "proxy_cookie_domain" => {
            "it is not supported; use the annotations proxy-cookie-path and proxy-cookie-domain"
        }
        "satisfy" => "it is not supported; use the annotation satisfy",
        "set_real_ip_from" | "real_ip_header" | "real_ip_recursive" => {
            "it is not supported; use enable-real-ip and proxy-real-ip-cidr in the ConfigMap"
        }
        _ if name.starts_with("proxy_ssl_") => {
            "it is not supported; use the annotations proxy-ssl-*"
        }
        _ if name.contains("_by_lua") => {
            "Lua is not supported; move this logic to the application, or to a service behind auth-url"
        }
        _ => {
            "it is not understood here, or not with these arguments; use an annotation or a directive that the manual lists"
        }
    }
}
