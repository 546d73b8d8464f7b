//! The directives of nginx's HTTP modules and of headers-more that are left out. Any other that is not
//! translated could protect, route or run code, and so refuses its snippet.

use super::translated::Loss;
use crate::names::is_listed;

/// These tune nginx, write its logs, or only adjust what another directive turns on. A final `*` stands for any ending.
const UNNOTICED: &str = "
    access_log error_log log_format log_not_found log_subrequest open_log_file_cache rewrite_log session_log*
    uninitialized_variable_warn
    aio aio_write directio* output_buffers postpone_output read_ahead send_lowat sendfile* tcp_nodelay tcp_nopush
    connection_pool_size request_pool_size subrequest_output_buffer_size open_file_cache* disable_symlinks
    client_body_buffer_size client_body_in_* client_body_temp_path client_body_timeout client_header_timeout
    send_timeout keepalive* lingering_* reset_timedout_connection resolver resolver_timeout
    chunked_transfer_encoding etag if_modified_since max_ranges msie_* server_tokens early_hints
    port_in_redirect server_name_in_redirect recursive_error_pages
    server_names_hash_* types_hash_* variables_hash_* map_hash_* referer_hash_* proxy_headers_hash_*
    http2 http2_* http3 http3_* quic_*
    proxy_bind proxy_buffering proxy_buffers proxy_busy_buffers_size proxy_http_version proxy_ignore_client_abort
    proxy_ignore_headers proxy_limit_rate proxy_max_temp_file_size proxy_pass_trailers proxy_send_lowat
    proxy_socket_keepalive proxy_temp_* proxy_ssl_session_reuse proxy_ssl_certificate_cache proxy_ssl_key_log
    grpc_bind grpc_ignore_headers grpc_socket_keepalive grpc_ssl_session_reuse
    fastcgi_* uwsgi_* scgi_* memcached_*
    ssl_buffer_size ssl_certificate_cache ssl_dhparam ssl_early_data ssl_ecdh_curve ssl_key_log ssl_password_file
    ssl_prefer_server_ciphers ssl_session_* ssl_ocsp_cache ssl_ocsp_responder ssl_stapling_*
    proxy_cache_* proxy_no_cache proxy_store_access userid_* dav_access create_full_put_path min_delete_depth
    limit_conn_log_level limit_conn_zone limit_req_log_level limit_req_zone auth_delay
    autoindex_* index random_index mp4_* hls_* f4f_* image_filter_* ssi_* xslt_* addition_types
    modern_browser* ancient_browser* lua_shared_dict lua_socket_* lua_package_* lua_need_request_body
    status_zone vhost_traffic_status_* opentracing*";

/// Users may notice that these are gone, but nothing is exposed.
const NOTICED: &str = "
    proxy_cache proxy_store proxy_force_ranges slice gzip* gunzip* brotli* zstd*
    charset charset_map charset_types override_charset source_charset types add_trailer add_header_inherit
    underscores_in_headers ignore_invalid_headers merge_slashes proxy_pass_header grpc_pass_header
    expires userid add_before_body add_after_body ssi mirror mirror_request_body
    ssl_stapling ssl_verify_depth proxy_ssl_verify_depth grpc_ssl_verify_depth proxy_ssl_conf_command ssl_conf_command
    limit_conn_status limit_req_status limit_conn_dry_run limit_req_dry_run
    limit_rate limit_rate_after absolute_redirect real_ip_recursive otel_* opentelemetry*";

/// These share a prefix with the lists above, and hand the request to something else.
const ROUTING: [&str; 4] = ["fastcgi_pass", "uwsgi_pass", "scgi_pass", "memcached_pass"];

/// With this argument, each asks for what happens anyway.
const DEFAULTS: &str = "
    absolute_redirect=on auth_basic=off auth_jwt=off auth_request=off autoindex=off charset=off dav_methods=off
    gzip=off brotli=off gunzip=off ssi=off userid=off mirror=off image_filter=off modsecurity=off
    ignore_invalid_headers=on merge_slashes=on underscores_in_headers=off real_ip_recursive=on
    proxy_cache=off proxy_store=off proxy_force_ranges=off proxy_pass_request_body=on proxy_pass_request_headers=on
    proxy_intercept_errors=off grpc_intercept_errors=off proxy_redirect=off proxy_redirect=default
    proxy_cookie_domain=off proxy_cookie_path=off proxy_cookie_flags=off expires=off
    sub_filter_once=on sub_filter_last_modified=off sub_filter_last_modified=on
    ssl_verify_client=off ssl_ocsp=off ssl_reject_handshake=off ssl_stapling=off";

/// Returns `None` for a directive that may not simply be left out.
pub fn loss(name: &str, arguments: &[&str]) -> Option<Loss> {
    match name {
        _ if ROUTING.contains(&name) => None,
        _ if restates_default(name, arguments) || is_listed(UNNOTICED, name) => {
            Some(Loss::Unnoticed)
        }
        _ => is_listed(NOTICED, name).then_some(Loss::Noticed),
    }
}

pub fn restates_default(name: &str, arguments: &[&str]) -> bool {
    let mut defaults = DEFAULTS.split_whitespace().filter_map(|it| it.split_once('='));
    defaults.any(|(known, value)| known == name && arguments == [value])
}
