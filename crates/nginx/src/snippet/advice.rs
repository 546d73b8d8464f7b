//! The remedies for directives that refuse their snippet.

/// What to write in place of a directive that is not supported.
pub fn instead(name: &str) -> &'static str {
    match name {
        "proxy_pass" | "grpc_pass" => {
            "it is not supported; add a rule for a Service, of type ExternalName if it is outside the cluster"
        }
        "auth_request" => "it is not supported; use the annotation auth-url",
        "auth_basic" | "auth_basic_user_file" => {
            "it is not supported; use the annotations auth-type and auth-secret"
        }
        "root" | "alias" | "try_files" | "autoindex" => {
            "Hawser serves no files; serve them from a pod"
        }
        "ssl_verify_client" | "ssl_client_certificate" | "ssl_trusted_certificate" | "ssl_crl" => {
            "it is not supported; use the annotations auth-tls-*"
        }
        "include" => "Hawser has no files to include; write the directives here",
        "valid_referers" => {
            "it is not supported; use if ($http_referer !~ PATTERN) { return 403; }"
        }
        "limit_req" | "limit_conn" => {
            "it is not supported; use the annotations limit-rps and limit-connections"
        }
        "set_real_ip_from" | "real_ip_header" => {
            "it is not supported; use enable-real-ip and proxy-real-ip-cidr in the ConfigMap"
        }
        _ if name.starts_with("proxy_ssl_") => {
            "it is not supported; use the annotations proxy-ssl-*"
        }
        "fastcgi_pass" => "FastCGI is not supported; put an HTTP server in the pod",
        _ if name.starts_with("modsecurity") => {
            "a firewall (ModSecurity) is not supported; put one in front of Hawser or of the application"
        }
        _ if name.starts_with("geoip") => {
            "GeoIP is not supported; have a load balancer or a CDN in front send the country in a header"
        }
        _ if name.contains("_by_lua") => {
            "Lua is not supported; move this logic to the application, or to a service behind auth-url"
        }
        _ => {
            "it is not understood here, or not with these arguments; use an annotation or a directive that the manual lists"
        }
    }
}
