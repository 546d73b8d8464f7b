//! The ConfigMap's keys, besides those that give annotations their defaults.

super::entry::table! {
    "Clients behind proxies" {
        USE_FORWARDED_HEADERS "use-forwarded-headers": Bool = "false", [Protects], Differs, "Trusts `X-Forwarded-For`, `-Proto`, `-Host` and `-Port`, but all of them only from `proxy-real-ip-cidr`. With `use-proxy-protocol`, that key must be set, and must list both the load balancer and the proxy in front of it";
        ENABLE_REAL_IP "enable-real-ip": Bool = "false", [Protects], Works, "Takes the client's address from `forwarded-for-header`, and trusts no other forwarding header";
        PROXY_REAL_IP_CIDR "proxy-real-ip-cidr": Networks = "0.0.0.0/0, ::/0", [Protects], Works, "Lists the trusted proxies. The client is the last address in the header that is not among them, going back at most eight addresses";
        FORWARDED_FOR_HEADER "forwarded-for-header": Header = "X-Forwarded-For", [Protects], Works, "Names the header in which those proxies give the client's address";
        COMPUTE_FULL_FORWARDED_FOR "compute-full-forwarded-for": Bool = "false", [], Works, "With `use-forwarded-headers`, pods get the incoming `X-Forwarded-For` with the connecting address appended, whether or not that address is trusted";
        USE_PROXY_PROTOCOL "use-proxy-protocol": Bool = "false", [Protects], Works, "Requires a PROXY header, v1 or v2, on the HTTP and HTTPS ports. A header whose destination port is 443 counts as HTTPS";
        PROXY_PROTOCOL_EXEMPT_CIDRS "proxy-protocol-exempt-cidrs": Networks = "", [], Works, "Clients in these networks connect without a PROXY header, as cert-manager does for its self-check. Only Hawser has this key";
    }
    "TLS" {
        SSL_PROTOCOLS "ssl-protocols": TlsVersions = "TLSv1.2 TLSv1.3", [Protects], Works, "Clients may use every TLS version from the oldest to the newest in this list";
        SSL_REJECT_HANDSHAKE "ssl-reject-handshake": Bool = "false", [Protects], Works, "Refuses a TLS handshake that names no known host";
        SSL_SESSION_TICKETS "ssl-session-tickets": Bool = "false", [], Works, "Lets clients resume a TLS session with a ticket. Each replica has its own keys, and replaces one after each `ssl-session-timeout`";
        SSL_SESSION_TIMEOUT "ssl-session-timeout": Seconds = "10m", [], Works, "Says how long a TLS session can be resumed";
        ENABLE_OCSP "enable-ocsp": Bool = "false", [], Works, "Serves each certificate with [its OCSP response](ocsp.md)";
        USE_HTTP2 "use-http2": Bool = "true", [], Works, "Offers HTTP/2 over TLS";
        HSTS "hsts": Bool = "true", [], Works, "Sends `Strict-Transport-Security` over TLS";
        HSTS_MAX_AGE "hsts-max-age": SecondsOrZero = "31536000", [], Works, "Sets that header's `max-age`";
        HSTS_INCLUDE_SUBDOMAINS "hsts-include-subdomains": Bool = "true", [], Works, "Adds `includeSubDomains` to that header";
        HSTS_PRELOAD "hsts-preload": Bool = "false", [], Works, "Adds `preload` to that header";
        HTTP_REDIRECT_CODE "http-redirect-code": HttpsRedirectStatus = "308", [], Works, "Sets the status of the redirects to HTTPS and to `www.`";
        NO_TLS_REDIRECT_LOCATIONS "no-tls-redirect-locations": Paths = "/.well-known/acme-challenge", [], Works, "Rules under these paths are never redirected to HTTPS";
    }
    "Limits and timeouts" {
        CLIENT_HEADER_TIMEOUT "client-header-timeout": Seconds = "60", [], Works, "Limits the wait for a request's headers";
        CLIENT_BODY_TIMEOUT "client-body-timeout": Seconds = "60", [], Works, "Limits how long a client may be silent during a request";
        KEEP_ALIVE "keep-alive": SecondsOrZero = "75", [], Works, "Says how long an idle client connection stays open";
        LARGE_CLIENT_HEADER_BUFFERS "large-client-header-buffers": Buffers = "4 8k", [], Works, "With `4 8k`, a URL or one header may have 8 KiB, and all headers together 32 KiB. The total can be up to 512 KiB";
        MAX_HEADER_BUFFER_SIZE "max-header-buffer-size": Size = "128k", [], Works, "Caps the room for headers that an Ingress can ask for. It can be up to 512 KiB. Only Hawser has this key";
        LIMIT_REQ_STATUS_CODE "limit-req-status-code": ErrorStatus = "503", [], Works, "Sets the status for a request over `limit-rps` or `limit-rpm`";
        LIMIT_CONN_STATUS_CODE "limit-conn-status-code": ErrorStatus = "503", [], Works, "Sets the status for a request over `limit-connections`";
        UPSTREAM_KEEPALIVE_CONNECTIONS "upstream-keepalive-connections": Count = "320", [], Differs, "`0` closes each connection to a pod after one response. Other values have no effect, as HAProxy sizes the pool itself";
        UPSTREAM_KEEPALIVE_TIMEOUT "upstream-keepalive-timeout": SecondsOrZero = "60", [], Works, "An idle connection to a pod is closed within this time, and usually sooner. Set it below your applications' own idle timeout";
        RETRY_NON_IDEMPOTENT "retry-non-idempotent": Bool = "false", [], Works, "POST, PATCH and LOCK are retried too, after the failures that `proxy-next-upstream` lists";
        EJECT_FAILING_PODS "eject-failing-pods": Bool = "true", [], Works, "A pod that accepts no connection [gets no requests](routing.md#failing-pods) until it accepts one. Only Hawser has this key";
        MAX_SERVERS_PER_NAMESPACE "max-servers-per-namespace": Count = "20000", [], Works, "Limits a namespace's endpoints, each counted once for every Service port that routes use. Past the limit, its largest backends use only some of their endpoints. `0` means no limit. Only Hawser has this key";
        WORKER_PROCESSES "worker-processes": Threads = "auto", [], Works, "Sets the number of HAProxy's threads";
    }
    "Blocks and auth" {
        BLOCK_CIDRS "block-cidrs": Networks = "", [Protects], Works, "Clients in these networks get 403 on every route";
        BLOCK_USER_AGENTS "block-user-agents": Matchers = "", [Protects], Works, "A request with one of these `User-Agent` values gets 403. An item that starts with `~` or `~*` is a pattern";
        BLOCK_REFERERS "block-referers": Matchers = "", [Protects], Works, "A request with one of these `Referer` values gets 403. An item that starts with `~` or `~*` is a pattern";
        GLOBAL_AUTH_URL "global-auth-url": Url = "", [Protects], Works, "Sets `auth-url` for every route that has none. Unlike the annotation, it may lead to loopback";
        GLOBAL_AUTH_METHOD "global-auth-method": Method = "GET", [], Works, "Acts as the annotation `auth-method`, for `global-auth-url`";
        GLOBAL_AUTH_SIGNIN "global-auth-signin": Location = "", [], Works, "Acts as the annotation `auth-signin`, for `global-auth-url`";
        GLOBAL_AUTH_SIGNIN_REDIRECT_PARAM "global-auth-signin-redirect-param": Word = "rd", [], Works, "Acts as the annotation `auth-signin-redirect-param`, for `global-auth-url`";
        GLOBAL_AUTH_RESPONSE_HEADERS "global-auth-response-headers": HeaderNames = "", [Protects], Works, "Acts as the annotation `auth-response-headers`, for `global-auth-url`";
        GLOBAL_AUTH_REQUEST_REDIRECT "global-auth-request-redirect": PlainText = "$request_uri", [], Works, "Acts as the annotation `auth-request-redirect`, for `global-auth-url`";
        GLOBAL_AUTH_SNIPPET "global-auth-snippet": Source = "", [Protects], Works, "Acts as the annotation `auth-snippet`, for `global-auth-url`";
        GLOBAL_AUTH_CACHE_KEY "global-auth-cache-key": PlainText = "", [], Works, "Acts as the annotation `auth-cache-key`, for `global-auth-url`";
        GLOBAL_AUTH_CACHE_DURATION "global-auth-cache-duration": Lifetimes = "200 202 401 5m", [], Works, "Acts as the annotation `auth-cache-duration`, for `global-auth-url`";
        GLOBAL_AUTH_ALWAYS_SET_COOKIE "global-auth-always-set-cookie": Bool = "false", [], Works, "Acts as the annotation `auth-always-set-cookie`, for `global-auth-url`";
        NO_AUTH_LOCATIONS "no-auth-locations": Paths = "/.well-known/acme-challenge", [], Works, "Rules under these paths skip basic and external auth";
    }
    "What tenants may do" {
        ALLOW_SNIPPET_ANNOTATIONS "allow-snippet-annotations": Bool = "true", [Protects], Differs, "Snippets are on by default, since they are only translated. `false` closes the routes that have one";
        ALLOW_CROSS_NAMESPACE_RESOURCES "allow-cross-namespace-resources": Bool = "false", [], Works, "Annotations may name Secrets and ConfigMaps of other namespaces";
        ALLOW_CROSS_NAMESPACE_HOSTS "allow-cross-namespace-hosts": Bool = "false", [], Works, "Canaries and host-wide annotations also count from namespaces that do not [own the host](routing.md#sharing-a-host). Only Hawser has this key";
        ALLOW_LOCAL_URLS "allow-local-urls": Bool = "false", [], Works, "`auth-url`, `mirror-target` and OCSP responders may lead to loopback and link-local addresses. Only Hawser has this key";
        GLOBAL_ALLOWED_RESPONSE_HEADERS "global-allowed-response-headers": HeaderNames = "", [], Works, "Lists the headers that `custom-headers` may set";
        ANNOTATIONS_RISK_LEVEL "annotations-risk-level": Anything = "", [], Accepted, "No annotation reaches HAProxy's configuration unchecked, so none needs to be forbidden";
        STRICT_VALIDATE_PATH_TYPE "strict-validate-path-type": Bool = "", [], Accepted, "Paths are data in HAProxy's maps, and never part of its configuration";
    }
    "Headers and compression" {
        ADD_HEADERS "add-headers": Reference = "", [], Works, "Names a ConfigMap of headers to add to every response";
        PROXY_SET_HEADERS "proxy-set-headers": Reference = "", [], Works, "Names a ConfigMap of headers to add to every request";
        HIDE_HEADERS "hide-headers": HeaderNames = "", [], Works, "These headers are removed from every pod's responses";
        ALLOW_BACKEND_SERVER_HEADER "allow-backend-server-header": Bool = "false", [], Works, "Keeps the pod's `Server` header";
        SERVER_TOKENS "server-tokens": Bool = "", [], Accepted, "`Server` never holds a version";
        ENABLE_UNDERSCORES_IN_HEADERS "enable-underscores-in-headers": Bool = "false", [], Works, "Passes on request headers with `_` in their names";
        IGNORE_INVALID_HEADERS "ignore-invalid-headers": Bool = "true", [], Works, "Drops request headers whose names hold more than letters, digits and `-`. `false` passes every name that HTTP allows";
        HEADER_CASE "header-case": HeaderCase = "on", [], Works, "Over HTTP/1, [well-known header names](routing.md#on-the-wire) get their usual case, and names listed here are spelt as listed. `off` writes all names in lower case. Only Hawser has this key";
        PROXY_ADD_ORIGINAL_URI_HEADER "proxy-add-original-uri-header": Bool = "false", [], Works, "Gives pods the path and query, as the client sent them, in `X-Original-URI`";
        GENERATE_REQUEST_ID "generate-request-id": Bool = "true", [], Works, "Adds `X-Request-ID` where the client sent none";
        USE_GZIP "use-gzip": Bool = "false", [], Works, "Compresses responses with gzip";
        ENABLE_BROTLI "enable-brotli": Bool = "false", [], Differs, "HAProxy has no Brotli, so this turns gzip on";
        GZIP_MIN_LENGTH "gzip-min-length": Size = "256", [], Works, "Shorter responses are not compressed";
        GZIP_TYPES "gzip-types": MediaTypes = "application/atom+xml application/javascript application/x-javascript application/json application/rss+xml application/vnd.ms-fontobject application/x-font-ttf application/x-web-app-manifest+json application/xhtml+xml application/xml font/opentype image/svg+xml image/x-icon text/css text/javascript text/plain text/x-component", [], Works, "Lists the types to compress besides `text/html`. `*` means all types";
        GZIP_LEVEL "gzip-level": Count = "", [], Accepted, "HAProxy's compressor has one level";
        SERVER_SNIPPET "server-snippet": Source = "", [Protects], Works, "These nginx directives are [translated](snippets.md) for every host";
        HTTP_SNIPPET "http-snippet": HttpBlock = "", [Protects], Works, "Its `map`, `geo`, `allow`, `deny` and header directives are [translated](snippets.md#the-http-snippet)";
        LOCATION_SNIPPET "location-snippet": Source = "", [Protects], Works, "These nginx directives are [translated](snippets.md) for every route";
    }
    "The access log" {
        LOG_FORMAT_UPSTREAM "log-format-upstream": LogFormat = "", [], Works, "Replaces [the access log's line](observability.md#the-access-log), and takes nginx's variables";
        LOG_FORMAT_ESCAPE_JSON "log-format-escape-json": Bool = "false", [], Works, "Escapes values for JSON. Without a format of your own, each line is a JSON object";
        DISABLE_ACCESS_LOG "disable-access-log": Bool = "false", [], Works, "Turns the access log off";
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
