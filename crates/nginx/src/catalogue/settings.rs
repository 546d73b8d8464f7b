//! The ConfigMap's keys, besides those that give annotations their defaults.

super::entry::table! {
    "Clients behind proxies" {
        USE_FORWARDED_HEADERS "use-forwarded-headers": Bool = "false", [Protects], Differs, "Believes `X-Forwarded-For`, `-Proto`, `-Host` and `-Port`, but all of them only from `proxy-real-ip-cidr`. With `use-proxy-protocol` that key must be set, and hold both the balancer and the proxy that it names";
        ENABLE_REAL_IP "enable-real-ip": Bool = "false", [Protects], Works, "Believes only the client's address";
        PROXY_REAL_IP_CIDR "proxy-real-ip-cidr": Networks = "0.0.0.0/0, ::/0", [Protects], Works, "The proxies in front. The client is the last address in the header, of up to eight, that is not among them";
        FORWARDED_FOR_HEADER "forwarded-for-header": Header = "X-Forwarded-For", [Protects], Works, "Where they name the client";
        COMPUTE_FULL_FORWARDED_FOR "compute-full-forwarded-for": Bool = "false", [], Works, "Under `use-forwarded-headers`, appends whoever connected to `X-Forwarded-For`, believed or not";
        USE_PROXY_PROTOCOL "use-proxy-protocol": Bool = "false", [Protects], Works, "Requires PROXY v1 or v2 on both ports. Destination port 443 counts as HTTPS";
        PROXY_PROTOCOL_EXEMPT_CIDRS "proxy-protocol-exempt-cidrs": Networks = "", [], Works, "Hawser's own. These networks connect without the header, as pods do for cert-manager's self-check";
    }
    "TLS" {
        SSL_PROTOCOLS "ssl-protocols": TlsVersions = "TLSv1.2 TLSv1.3", [Protects], Works, "All versions from the oldest to the newest that it lists";
        SSL_REJECT_HANDSHAKE "ssl-reject-handshake": Bool = "false", [Protects], Works, "Refuses handshakes that name no known host";
        SSL_SESSION_TICKETS "ssl-session-tickets": Bool = "false", [], Works, "Lets clients resume a session with a ticket. Each replica has keys of its own, and replaces one after each `ssl-session-timeout`";
        SSL_SESSION_TIMEOUT "ssl-session-timeout": Seconds = "10m", [], Works, "How long a session can be resumed";
        ENABLE_OCSP "enable-ocsp": Bool = "false", [], Works, "Serves each certificate with [its OCSP response](ocsp.md)";
        USE_HTTP2 "use-http2": Bool = "true", [], Works, "Offers HTTP/2 over TLS";
        HSTS "hsts": Bool = "true", [], Works, "`Strict-Transport-Security` over TLS";
        HSTS_MAX_AGE "hsts-max-age": SecondsOrZero = "31536000", [], Works, "Its lifetime";
        HSTS_INCLUDE_SUBDOMAINS "hsts-include-subdomains": Bool = "true", [], Works, "Adds `includeSubDomains`";
        HSTS_PRELOAD "hsts-preload": Bool = "false", [], Works, "Adds `preload`";
        HTTP_REDIRECT_CODE "http-redirect-code": HttpsRedirectStatus = "308", [], Works, "For the redirects to HTTPS and to `www.`";
        NO_TLS_REDIRECT_LOCATIONS "no-tls-redirect-locations": Paths = "/.well-known/acme-challenge", [], Works, "Rules under these paths are never redirected to HTTPS";
    }
    "Limits and timeouts" {
        CLIENT_HEADER_TIMEOUT "client-header-timeout": Seconds = "60", [], Works, "For a request's headers";
        CLIENT_BODY_TIMEOUT "client-body-timeout": Seconds = "60", [], Works, "A client's longest silence";
        KEEP_ALIVE "keep-alive": SecondsOrZero = "75", [], Works, "How long an idle client connection stays open";
        LARGE_CLIENT_HEADER_BUFFERS "large-client-header-buffers": Buffers = "4 8k", [], Works, "The size is the longest URL or header, and the product the room for all, up to 512 KiB";
        MAX_HEADER_BUFFER_SIZE "max-header-buffer-size": Size = "128k", [], Works, "Hawser's own. The most room for headers that an Ingress can ask for, up to 512 KiB";
        LIMIT_REQ_STATUS_CODE "limit-req-status-code": ErrorStatus = "503", [], Works, "For `limit-rps` and `limit-rpm`";
        LIMIT_CONN_STATUS_CODE "limit-conn-status-code": ErrorStatus = "503", [], Works, "For `limit-connections`";
        UPSTREAM_KEEPALIVE_CONNECTIONS "upstream-keepalive-connections": Count = "320", [], Differs, "`0` ends each connection to a pod after one response. HAProxy sizes the pool itself";
        UPSTREAM_KEEPALIVE_TIMEOUT "upstream-keepalive-timeout": SecondsOrZero = "60", [], Works, "An idle connection to a pod is closed within this time, and usually sooner. Set it below your applications' own idle timeout";
        RETRY_NON_IDEMPOTENT "retry-non-idempotent": Bool = "false", [], Works, "POST, PATCH and LOCK are sent again too, as `proxy-next-upstream` says";
        EJECT_FAILING_PODS "eject-failing-pods": Bool = "true", [], Works, "Hawser's own. A pod that accepts no connection is [left out](routing.md#retries) until it does";
        MAX_SERVERS_PER_NAMESPACE "max-servers-per-namespace": Count = "20000", [], Works, "Hawser's own. Each endpoint counts once for each Service port that routes use. Past the limit, the namespace's largest backends use only some of their endpoints. `0` is unlimited";
        WORKER_PROCESSES "worker-processes": Threads = "auto", [], Works, "HAProxy's threads";
    }
    "Blocks and auth" {
        BLOCK_CIDRS "block-cidrs": Networks = "", [Protects], Works, "These clients get 403";
        BLOCK_USER_AGENTS "block-user-agents": Matchers = "", [Protects], Works, "Whole values, or patterns after `~` or `~*`";
        BLOCK_REFERERS "block-referers": Matchers = "", [Protects], Works, "The same for `Referer`";
        GLOBAL_AUTH_URL "global-auth-url": Url = "", [Protects], Works, "`auth-url` for every route without its own. It may lead to loopback";
        GLOBAL_AUTH_METHOD "global-auth-method": Method = "GET", [], Works, "As the annotation";
        GLOBAL_AUTH_SIGNIN "global-auth-signin": Location = "", [], Works, "As the annotation";
        GLOBAL_AUTH_SIGNIN_REDIRECT_PARAM "global-auth-signin-redirect-param": Word = "rd", [], Works, "As the annotation";
        GLOBAL_AUTH_RESPONSE_HEADERS "global-auth-response-headers": HeaderNames = "", [Protects], Works, "As the annotation";
        GLOBAL_AUTH_REQUEST_REDIRECT "global-auth-request-redirect": PlainText = "$request_uri", [], Works, "As the annotation";
        GLOBAL_AUTH_SNIPPET "global-auth-snippet": Source = "", [Protects], Works, "As the annotation";
        GLOBAL_AUTH_CACHE_KEY "global-auth-cache-key": PlainText = "", [], Works, "As the annotation";
        GLOBAL_AUTH_CACHE_DURATION "global-auth-cache-duration": Lifetimes = "200 202 401 5m", [], Works, "As the annotation";
        GLOBAL_AUTH_ALWAYS_SET_COOKIE "global-auth-always-set-cookie": Bool = "false", [], Works, "As the annotation";
        NO_AUTH_LOCATIONS "no-auth-locations": Paths = "/.well-known/acme-challenge", [], Works, "Rules under these paths skip basic and external auth";
    }
    "What tenants may do" {
        ALLOW_SNIPPET_ANNOTATIONS "allow-snippet-annotations": Bool = "true", [Protects], Differs, "On by default, since snippets are only translated. `false` closes the routes that have one";
        ALLOW_CROSS_NAMESPACE_RESOURCES "allow-cross-namespace-resources": Bool = "false", [], Works, "Annotations may name Secrets and ConfigMaps of other namespaces";
        ALLOW_CROSS_NAMESPACE_HOSTS "allow-cross-namespace-hosts": Bool = "false", [], Works, "Hawser's own. Canaries and host-wide annotations count from namespaces that do not own the host";
        ALLOW_LOCAL_URLS "allow-local-urls": Bool = "false", [], Works, "Hawser's own. `auth-url`, `mirror-target` and OCSP responders may lead to loopback and link-local addresses";
        GLOBAL_ALLOWED_RESPONSE_HEADERS "global-allowed-response-headers": HeaderNames = "", [], Works, "What `custom-headers` may set";
        ANNOTATIONS_RISK_LEVEL "annotations-risk-level": Anything = "", [], Accepted, "No annotation reaches the configuration as text";
        STRICT_VALIDATE_PATH_TYPE "strict-validate-path-type": Bool = "", [], Accepted, "No path reaches the configuration as text";
    }
    "Headers and compression" {
        ADD_HEADERS "add-headers": Reference = "", [], Works, "A ConfigMap of headers for every response";
        PROXY_SET_HEADERS "proxy-set-headers": Reference = "", [], Works, "A ConfigMap of headers for every request";
        HIDE_HEADERS "hide-headers": HeaderNames = "", [], Works, "Removed from every pod's responses";
        ALLOW_BACKEND_SERVER_HEADER "allow-backend-server-header": Bool = "false", [], Works, "Keeps the pod's `Server`";
        SERVER_TOKENS "server-tokens": Bool = "", [], Accepted, "`Server` never holds a version";
        ENABLE_UNDERSCORES_IN_HEADERS "enable-underscores-in-headers": Bool = "false", [], Works, "Passes on request headers with `_` in their names";
        IGNORE_INVALID_HEADERS "ignore-invalid-headers": Bool = "true", [], Works, "Drops request headers whose names hold more than letters, digits and `-`. `false` passes every name that HTTP allows";
        HEADER_CASE "header-case": HeaderCase = "on", [], Works, "Hawser's own. Over HTTP/1, [well-known names](routing.md#on-the-wire) have their usual case, and so do the names listed here. `off` writes all in lower case";
        PROXY_ADD_ORIGINAL_URI_HEADER "proxy-add-original-uri-header": Bool = "false", [], Works, "Gives pods the target, as the client sent it, in `X-Original-URI`";
        GENERATE_REQUEST_ID "generate-request-id": Bool = "true", [], Works, "Adds `X-Request-ID` where the client sent none";
        USE_GZIP "use-gzip": Bool = "false", [], Works, "Compresses responses";
        ENABLE_BROTLI "enable-brotli": Bool = "false", [], Differs, "HAProxy has no Brotli, so this turns gzip on";
        GZIP_MIN_LENGTH "gzip-min-length": Size = "256", [], Works, "Shorter responses are left alone";
        GZIP_TYPES "gzip-types": MediaTypes = "application/atom+xml application/javascript application/x-javascript application/json application/rss+xml application/vnd.ms-fontobject application/x-font-ttf application/x-web-app-manifest+json application/xhtml+xml application/xml font/opentype image/svg+xml image/x-icon text/css text/javascript text/plain text/x-component", [], Works, "Besides `text/html`; `*` is all";
        GZIP_LEVEL "gzip-level": Count = "", [], Accepted, "HAProxy's compressor has one level";
        SERVER_SNIPPET "server-snippet": Source = "", [Protects], Works, "[Translated](snippets.md) for every host";
        HTTP_SNIPPET "http-snippet": HttpBlock = "", [Protects], Works, "Its `map`, `geo`, `allow`, `deny` and header directives are [translated](snippets.md#the-http-snippet)";
        LOCATION_SNIPPET "location-snippet": Source = "", [Protects], Works, "The same for every route";
    }
    "The access log" {
        LOG_FORMAT_UPSTREAM "log-format-upstream": LogFormat = "", [], Works, "[The line](observability.md#the-access-log), in nginx's variables";
        LOG_FORMAT_ESCAPE_JSON "log-format-escape-json": Bool = "false", [], Works, "Escapes values for JSON. Without a format of your own, each line is a JSON object";
        DISABLE_ACCESS_LOG "disable-access-log": Bool = "false", [], Works, "No lines";
    }
    "Tracing" {
        OTLP_COLLECTOR_HOST "otlp-collector-host": CollectorHost = "", [], Works, "Where [spans](tracing.md) go, by OTLP over gRPC without TLS. Nothing is traced without it";
        OTLP_COLLECTOR_PORT "otlp-collector-port": CollectorPort = "4317", [], Works, "The collector's port";
        OTEL_SERVICE_NAME "otel-service-name": Line = "nginx", [], Works, "The spans' `service.name`";
        OTEL_SAMPLER "otel-sampler": SamplerName = "AlwaysOn", [], Works, "`AlwaysOn`, `AlwaysOff` or `TraceIdRatioBased`";
        OTEL_SAMPLER_RATIO "otel-sampler-ratio": Ratio = "0.01", [], Works, "The share of the traces that `TraceIdRatioBased` takes";
        OTEL_SAMPLER_PARENT_BASED "otel-sampler-parent-based": Bool = "true", [], Works, "A trace that is continued keeps the client's decision, and the sampler judges only new ones";
        OTEL_MAX_QUEUESIZE "otel-max-queuesize": SpanCount = "2048", [], Works, "How many spans may wait for the collector. Further ones are dropped and counted";
        OTEL_MAX_EXPORT_BATCH_SIZE "otel-max-export-batch-size": SpanCount = "512", [], Works, "The most spans in one call to the collector";
        OTEL_SCHEDULE_DELAY_MILLIS "otel-schedule-delay-millis": Count = "5000", [], Works, "How long spans wait for their batch to fill";
    }
}

/// Every key that the ConfigMap may have: these, and the defaults of annotations.
pub fn with_annotation_defaults() -> impl Iterator<Item = &'static super::Entry> {
    entries().chain(super::annotations::entries().filter(|entry| entry.has(super::Trait::Global)))
}
