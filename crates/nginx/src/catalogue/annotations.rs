//! Every annotation of ingress-nginx 1.15.

super::entry::table! {
    "Bodies, headers and timeouts" {
        PROXY_BODY_SIZE "proxy-body-size": Size = "1m", [Global, RarelyNoticed], Differs, "A larger body gets 413; `0` is unlimited. A gRPC stream is not measured";
        PROXY_REQUEST_BUFFERING "proxy-request-buffering": Bool = "on", [Global], Works, "A body of unknown length that ends within 8 MiB reaches the pod with a `Content-Length`. `off` streams it at once";
        PROXY_CONNECT_TIMEOUT "proxy-connect-timeout": Seconds = "5", [Global], Works, "For each try";
        PROXY_READ_TIMEOUT "proxy-read-timeout": Seconds = "60", [Global], Works, "The longest silence of a pod, a WebSocket or a gRPC stream";
        PROXY_SEND_TIMEOUT "proxy-send-timeout": Seconds = "60", [Global], Differs, "There is one timeout for both directions: the longer of this and `proxy-read-timeout`";
        PROXY_BUFFER_SIZE "proxy-buffer-size": Size = "32k", [Global], Works, "Room for response headers, up to the ConfigMap's `max-header-buffer-size`. All routes get the largest that any asks for";
        LIMIT_RATE "limit-rate": Count = "0", [Global], Works, "KiB a second for each response";
        LIMIT_RATE_AFTER "limit-rate-after": Count = "0", [Global], Differs, "A response of up to this many KiB is not slowed. A longer one is slowed from its start";
        PROXY_BUFFERING "proxy-buffering": Bool = "off", [Global], Accepted, "Responses are always streamed";
        CLIENT_BODY_BUFFER_SIZE "client-body-buffer-size": Size = "", [Global], Accepted, "Nothing is spooled to disk";
        PROXY_BUFFERS_NUMBER "proxy-buffers-number": Count = "", [Global], Accepted, "Tunes nginx's buffers";
        PROXY_BUSY_BUFFERS_SIZE "proxy-busy-buffers-size": Size = "", [Global], Accepted, "Tunes nginx's buffers";
        PROXY_MAX_TEMP_FILE_SIZE "proxy-max-temp-file-size": Size = "", [Global], Accepted, "Nothing is spooled to disk";
    }
    "Backends" {
        BACKEND_PROTOCOL "backend-protocol": BackendProtocol = "HTTP", [Protects], Works, "`HTTP`, `HTTPS`, `GRPC`, `GRPCS` or `AUTO_HTTP`. FastCGI is not supported, so `FCGI` closes the route";
        SERVICE_UPSTREAM "service-upstream": Bool = "false", [Global], Works, "Sends to the cluster IP, or to the pods of a headless Service";
        UPSTREAM_VHOST "upstream-vhost": PlainText = "", [], Works, "The `Host` that the pod gets";
        CONNECTION_PROXY_HEADER "connection-proxy-header": Connection = "", [], Works, "`close` ends the pod's connection after each response. `keep-alive` is what happens anyway";
        DEFAULT_BACKEND "default-backend": ServiceName = "", [], Works, "Its first port serves while the route has no endpoints, with `X-Code: 503`, and serves `custom-http-errors`";
        CUSTOM_HTTP_ERRORS "custom-http-errors": ErrorStatuses = "", [Global], Works, "These errors are answered by `default-backend`. Requests then go through [the relay](architecture.md#hops)";
        DISABLE_PROXY_INTERCEPT_ERRORS "disable-proxy-intercept-errors": Bool = "false", [], Works, "`custom-http-errors` leaves the application's own errors alone";
        PROXY_NEXT_UPSTREAM "proxy-next-upstream": RetryCauses = "error timeout", [Global], Differs, "What sends a request to another pod. Once it has been sent, a POST, PATCH or LOCK is not sent again without `non_idempotent`, and nor is a request whose body was still arriving. Causes come in steps: `error` or `timeout` gives both; `invalid_header` adds that; one of `http_502` to `http_504` adds those three; `http_500` adds that. A 4xx is never retried";
        PROXY_NEXT_UPSTREAM_TRIES "proxy-next-upstream-tries": Count = "3", [Global], Differs, "Tries in all, rounded down to 1, 2, 3 or 5. `0` means 5";
        PROXY_NEXT_UPSTREAM_TIMEOUT "proxy-next-upstream-timeout": SecondsOrZero = "0", [Global], Differs, "Allows as many tries as would start within it if each ran into the shorter timeout";
        PROXY_SSL_SECRET "proxy-ssl-secret": Reference = "", [Protects], Works, "A Secret with `ca.crt`, and with `tls.crt` and `tls.key` for a client certificate. Without it the other `proxy-ssl-*` do nothing";
        PROXY_SSL_VERIFY "proxy-ssl-verify": Bool = "off", [Protects], Works, "Checks the pod's certificate; a failure gives 502";
        PROXY_SSL_NAME "proxy-ssl-name": ServerName = "", [Protects], Works, "The name to check. Unset, `SERVICE.NAMESPACE.svc`";
        PROXY_SSL_SERVER_NAME "proxy-ssl-server-name": Bool = "off", [], Works, "Sends that name as SNI";
        PROXY_SSL_PROTOCOLS "proxy-ssl-protocols": TlsVersions = "", [], Works, "Unset, TLS 1.2 and 1.3";
        PROXY_SSL_CIPHERS "proxy-ssl-ciphers": CipherList = "", [], Works, "For TLS 1.2";
        PROXY_SSL_VERIFY_DEPTH "proxy-ssl-verify-depth": Count = "", [], Unsupported, "HAProxy has no such limit: a chain of any length that leads to the CA is trusted";
        PROXY_HTTP_VERSION "proxy-http-version": Anything = "", [Global], Unsupported, "Pods get HTTP/1.1, unless the client spoke 1.0";
        FASTCGI_INDEX "fastcgi-index": Anything = "", [], Unsupported, "FastCGI is not supported; put an HTTP server in the pod";
        FASTCGI_PARAMS_CONFIGMAP "fastcgi-params-configmap": Anything = "", [], Unsupported, "FastCGI is not supported; put an HTTP server in the pod";
    }
    "Balancing and affinity" {
        LOAD_BALANCE "load-balance": LoadBalance = "round_robin", [Global], Differs, "`ewma` picks the pod with the fewest open requests";
        UPSTREAM_HASH_BY "upstream-hash-by": PlainText = "", [], Works, "Consistent hashing of this text, the same on every replica";
        UPSTREAM_HASH_BY_SUBSET "upstream-hash-by-subset": Bool = "false", [], Differs, "Each key goes at random to one of a few pods. These groups overlap";
        UPSTREAM_HASH_BY_SUBSET_SIZE "upstream-hash-by-subset-size": Count = "3", [], Differs, "The most pods for one key";
        AFFINITY "affinity": AffinityKind = "", [], Works, "`cookie` keeps a client with its pod, on every replica. ingress-nginx's cookies are replaced by new ones";
        AFFINITY_MODE "affinity-mode": Anything = "", [], Accepted, "Sessions always stay with their pod, as under `persistent`";
        AFFINITY_CANARY_BEHAVIOR "affinity-canary-behavior": CanaryAffinity = "sticky", [], Works, "`legacy`: the cookie does not keep a client with the canary or away from it";
        SESSION_COOKIE_NAME "session-cookie-name": Word = "INGRESSCOOKIE", [], Works, "The cookie's name";
        SESSION_COOKIE_PATH "session-cookie-path": Attribute = "", [], Works, "Unset, the rule's path, or the literal start of a pattern";
        SESSION_COOKIE_DOMAIN "session-cookie-domain": Attribute = "", [], Works, "Its `Domain`";
        SESSION_COOKIE_MAX_AGE "session-cookie-max-age": Seconds = "", [], Works, "Its `Max-Age`";
        SESSION_COOKIE_EXPIRES "session-cookie-expires": Seconds = "", [], Works, "Its `Expires`, from now";
        SESSION_COOKIE_SECURE "session-cookie-secure": Bool = "false", [], Works, "`Secure` over plain HTTP too";
        SESSION_COOKIE_SAMESITE "session-cookie-samesite": SameSite = "", [], Works, "Its `SameSite`";
        SESSION_COOKIE_CONDITIONAL_SAMESITE_NONE "session-cookie-conditional-samesite-none": Bool = "false", [], Works, "No `SameSite=None` for old Chrome and Safari";
        SESSION_COOKIE_CHANGE_ON_FAILURE "session-cookie-change-on-failure": Bool = "", [], Accepted, "A failed connection always goes to another pod, with a new cookie";
    }
    "Canaries and mirrors" {
        CANARY "canary": Bool = "false", [Protects], Works, "Takes a share of another Ingress's host and path, under that one's annotations";
        CANARY_WEIGHT "canary-weight": Count = "0", [], Works, "Its random share";
        CANARY_WEIGHT_TOTAL "canary-weight-total": Count = "100", [], Works, "At least 100";
        CANARY_BY_HEADER "canary-by-header": Word = "", [], Works, "A header that says `always` or `never`. It outranks the cookie and the weight";
        CANARY_BY_HEADER_VALUE "canary-by-header-value": Line = "", [], Works, "The value that picks the canary, in place of those two";
        CANARY_BY_HEADER_PATTERN "canary-by-header-pattern": Regex = "", [], Works, "The same as a pattern";
        CANARY_BY_COOKIE "canary-by-cookie": Word = "", [], Works, "A cookie that says `always` or `never`";
        MIRROR_TARGET "mirror-target": Url = "", [RarelyNoticed], Differs, "Gets a copy of each request, unless its body is over 8 MiB";
        MIRROR_HOST "mirror-host": PlainText = "", [], Works, "The copy's `Host`";
        MIRROR_REQUEST_BODY "mirror-request-body": Bool = "on", [], Works, "`off` copies every request, without its body";
    }
    "Paths and redirects" {
        USE_REGEX "use-regex": Bool = "false", [Host, Protects], Works, "Every path of the host becomes a [pattern](routing.md#patterns)";
        REWRITE_TARGET "rewrite-target": Target = "", [Protects], Works, "Replaces the whole path, with `$1` for a group, and implies `use-regex`. A URL redirects with 302";
        X_FORWARDED_PREFIX "x-forwarded-prefix": PlainText = "", [], Works, "That header, where the path is rewritten";
        SSL_REDIRECT "ssl-redirect": Bool = "true", [Global], Works, "`false` serves plain HTTP though the host has TLS";
        FORCE_SSL_REDIRECT "force-ssl-redirect": Bool = "false", [Global], Works, "Redirects to HTTPS though the host has no TLS";
        USE_PORT_IN_REDIRECTS "use-port-in-redirects": Bool = "false", [Global], Works, "The redirect to HTTPS names `--https-port`";
        PRESERVE_TRAILING_SLASH "preserve-trailing-slash": Bool = "", [Global], Accepted, "A final slash is always kept";
        RELATIVE_REDIRECTS "relative-redirects": Bool = "false", [Global], Works, "A redirect to a path does not add scheme and host";
        PERMANENT_REDIRECT "permanent-redirect": Location = "", [Protects], Works, "Answers with this location. The Service need not exist";
        PERMANENT_REDIRECT_CODE "permanent-redirect-code": RedirectStatus = "301", [], Works, "Its status";
        TEMPORAL_REDIRECT "temporal-redirect": Location = "", [Protects], Works, "The same, and it outranks the permanent one";
        TEMPORAL_REDIRECT_CODE "temporal-redirect-code": RedirectStatus = "302", [], Works, "Its status";
        APP_ROOT "app-root": AbsolutePath = "", [Host], Works, "`/` gets 302 to this path";
        FROM_TO_WWW_REDIRECT "from-to-www-redirect": Bool = "false", [Host], Differs, "The twin name, with or without `www.`, redirects here. The location names no port and keeps a final slash";
        SERVER_ALIAS "server-alias": HostNames = "", [Host], Differs, "More names for the Ingress's first host. A rule outranks an alias, and `*.` stands for up to six labels. Patterns (`~`) are not supported";
    }
    "Responses" {
        CUSTOM_HEADERS "custom-headers": Reference = "", [Protects], Works, "A ConfigMap of response headers, each of which `global-allowed-response-headers` must list";
        PROXY_REDIRECT_FROM "proxy-redirect-from": Prefix = "off", [Global], Works, "This start of `Location` and `Refresh` is replaced";
        PROXY_REDIRECT_TO "proxy-redirect-to": Prefix = "off", [Global], Works, "By this";
        PROXY_COOKIE_DOMAIN "proxy-cookie-domain": FromTo = "off", [Global], Works, "Replaces that attribute of the pod's cookies";
        PROXY_COOKIE_PATH "proxy-cookie-path": FromTo = "off", [Global], Works, "Replaces the start of that attribute";
        ENABLE_CORS "enable-cors": Bool = "false", [], Works, "Adds the headers below for an allowed origin, and answers its `OPTIONS` with 204";
        CORS_ALLOW_ORIGIN "cors-allow-origin": Origins = "*", [], Works, "`*.` stands for one label, and `$http_origin` for any origin. A bad value turns CORS off";
        CORS_ALLOW_METHODS "cors-allow-methods": Listing = "GET, PUT, POST, DELETE, PATCH, OPTIONS", [], Works, "Sent, and not enforced";
        CORS_ALLOW_HEADERS "cors-allow-headers": Listing = "DNT,Keep-Alive,User-Agent,X-Requested-With,If-Modified-Since,Cache-Control,Content-Type,Range,Authorization", [], Works, "Sent as written";
        CORS_ALLOW_CREDENTIALS "cors-allow-credentials": Bool = "true", [], Works, "`false` leaves that header out";
        CORS_EXPOSE_HEADERS "cors-expose-headers": Listing = "", [], Works, "Sent as written";
        CORS_MAX_AGE "cors-max-age": SecondsOrZero = "1728000", [], Works, "How long a preflight holds";
        HTTP2_PUSH_PRELOAD "http2-push-preload": Bool = "", [], Accepted, "Server push is obsolete";
    }
    "Addresses and limits" {
        ALLOWLIST_SOURCE_RANGE "allowlist-source-range": Networks = "", [Protects], Works, "Other clients get 403";
        WHITELIST_SOURCE_RANGE "whitelist-source-range": Networks = "", [Protects, Global], Works, "The older name";
        DENYLIST_SOURCE_RANGE "denylist-source-range": Networks = "", [Protects, Global], Works, "These clients get 403, even if allowed";
        SATISFY "satisfy": Satisfy = "all", [], Works, "`any`: an allowed address or valid credentials suffice";
        LIMIT_RPS "limit-rps": Count = "0", [Ingress], Works, "Requests a second for each client and replica. Excess gets 503";
        LIMIT_RPM "limit-rpm": Count = "0", [Ingress], Works, "The same a minute";
        LIMIT_BURST_MULTIPLIER "limit-burst-multiplier": Count = "5", [Ingress], Works, "One request and this many times the limit pass at once";
        LIMIT_CONNECTIONS "limit-connections": Count = "0", [Ingress], Works, "Open requests for each client and replica";
        LIMIT_ALLOWLIST "limit-allowlist": Networks = "", [Ingress], Works, "Exempt from these limits";
        LIMIT_WHITELIST "limit-whitelist": Networks = "", [Ingress], Works, "The older name";
    }
    "Auth" {
        AUTH_TYPE "auth-type": AuthType = "", [Protects], Works, "`basic`. `digest` closes the route";
        AUTH_SECRET "auth-secret": Reference = "", [Protects], Works, "The users, with [any of htpasswd's hashes](security.md#auth)";
        AUTH_SECRET_TYPE "auth-secret-type": SecretLayout = "auth-file", [Protects], Works, "`auth-file`: a file under the key `auth`. `auth-map`: a key for each user";
        AUTH_REALM "auth-realm": Line = "", [], Works, "Shown by the browser";
        AUTH_URL "auth-url": Url = "", [Protects], Works, "Asked about each request. 2xx lets it pass, 401 and 403 are passed on, and anything else gives 500";
        AUTH_METHOD "auth-method": Method = "GET", [], Works, "The method of that question. Setting it also adds `X-Original-URI` and `X-Scheme`";
        AUTH_SIGNIN "auth-signin": Location = "", [], Works, "A 401 from auth becomes 302 to here, with the way back. With `custom-http-errors`, so does the pod's";
        AUTH_SIGNIN_REDIRECT_PARAM "auth-signin-redirect-param": Word = "rd", [], Works, "The parameter for the way back";
        AUTH_RESPONSE_HEADERS "auth-response-headers": HeaderNames = "", [Protects], Works, "Copied from the answer to the pod's request. The client's own are removed";
        AUTH_REQUEST_REDIRECT "auth-request-redirect": PlainText = "$request_uri", [], Works, "The question's `X-Auth-Request-Redirect`";
        AUTH_PROXY_SET_HEADERS "auth-proxy-set-headers": Reference = "", [Protects], Works, "A ConfigMap of more headers for the question";
        AUTH_ALWAYS_SET_COOKIE "auth-always-set-cookie": Bool = "false", [], Works, "Relays the service's cookies on errors too";
        AUTH_CACHE_KEY "auth-cache-key": PlainText = "", [], Works, "Answers are remembered by host, rule and this text, unless they set a cookie or `Cache-Control` forbids it";
        AUTH_CACHE_DURATION "auth-cache-duration": Lifetimes = "200 202 401 5m", [], Works, "For how long, by status, unless the answer's own headers say";
        ENABLE_GLOBAL_AUTH "enable-global-auth": Bool = "true", [], Works, "`false` skips the ConfigMap's `global-auth-url`";
        AUTH_KEEPALIVE "auth-keepalive": Count = "", [], Accepted, "Connections to an auth service are always reused";
        AUTH_KEEPALIVE_REQUESTS "auth-keepalive-requests": Count = "", [], Accepted, "Tunes nginx's pool";
        AUTH_KEEPALIVE_TIMEOUT "auth-keepalive-timeout": SecondsOrZero = "", [], Accepted, "Tunes nginx's pool";
        AUTH_KEEPALIVE_SHARE_VARS "auth-keepalive-share-vars": Bool = "", [], Accepted, "Tunes nginx's pool";
    }
    "TLS" {
        AUTH_TLS_SECRET "auth-tls-secret": Reference = "", [Host, Protects], Works, "Client certificates must lead to this Secret's `ca.crt`, and not be in its `ca.crl`. Failure gives 400, and a connection made for another name 421. Plain HTTP is not checked";
        AUTH_TLS_VERIFY_CLIENT "auth-tls-verify-client": VerifyClient = "on", [Host], Works, "`on`, `off`, `optional` or `optional_no_ca`";
        AUTH_TLS_PASS_CERTIFICATE_TO_UPSTREAM "auth-tls-pass-certificate-to-upstream": Bool = "false", [Host], Works, "Adds `ssl-client-cert` to the other `ssl-client-*` headers";
        AUTH_TLS_ERROR_PAGE "auth-tls-error-page": FixedLocation = "", [Host], Works, "302 to here in place of the 400";
        AUTH_TLS_MATCH_CN "auth-tls-match-cn": Regex = "", [Host, Protects], Works, "A subject that does not match gets 403";
        AUTH_TLS_VERIFY_DEPTH "auth-tls-verify-depth": Count = "", [Host], Unsupported, "HAProxy has no such limit: a chain of any length that leads to the CA is trusted";
        SSL_PASSTHROUGH "ssl-passthrough": Bool = "false", [Host, Protects], Works, "With `--enable-ssl-passthrough`, TLS connections for the host go untouched to the cluster IP of its `/`. No other annotation applies to them";
        SSL_CIPHERS "ssl-ciphers": CipherList = "", [Host, Global], Works, "For TLS 1.2. Only AES and ChaCha20 suites exist";
        SSL_PREFER_SERVER_CIPHERS "ssl-prefer-server-ciphers": Bool = "true", [Host, Global], Accepted, "The order of ciphers is the server's, unless the ConfigMap says otherwise for all hosts";
    }
    "Snippets" {
        CONFIGURATION_SNIPPET "configuration-snippet": Source = "", [Protects], Works, "[Translated](snippets.md)";
        SERVER_SNIPPET "server-snippet": Source = "", [Host, Protects], Works, "The same for the host";
        AUTH_SNIPPET "auth-snippet": Source = "", [Protects], Works, "The same for the question to `auth-url`";
        STREAM_SNIPPET "stream-snippet": Anything = "", [], Unsupported, "Publish TCP ports with `--tcp-services-configmap`";
    }
    "Logs, tracing and the firewall" {
        ENABLE_ACCESS_LOG "enable-access-log": Bool = "true", [], Works, "`false` leaves the route out of the access log";
        ENABLE_REWRITE_LOG "enable-rewrite-log": Bool = "", [], Accepted, "A debug log of nginx's; `hawser explain` shows a rewrite";
        ENABLE_OPENTELEMETRY "enable-opentelemetry": Bool = "false", [Global], Works, "[Traces](tracing.md) the route's requests. It needs the ConfigMap's `otlp-collector-host`";
        OPENTELEMETRY_TRUST_INCOMING_SPAN "opentelemetry-trust-incoming-span": Bool = "true", [Global], Works, "`false` ignores the client's `traceparent`, and starts a new trace for each request";
        OPENTELEMETRY_OPERATION_NAME "opentelemetry-operation-name": SpanName = "", [Global], Works, "[The span's name](tracing.md#span-names), in the access log's variables. By default it is the method and the rule's path";
        ENABLE_MODSECURITY "enable-modsecurity": Bool = "", [Global], Unsupported, "Hawser has no web application firewall (ModSecurity). Alone, this one only logged";
        ENABLE_OWASP_CORE_RULES "enable-owasp-core-rules": Bool = "", [], Unsupported, "Hawser has no web application firewall (ModSecurity). Alone, this one only logged";
        MODSECURITY_TRANSACTION_ID "modsecurity-transaction-id": Anything = "", [], Unsupported, "Hawser has no web application firewall (ModSecurity)";
        MODSECURITY_SNIPPET "modsecurity-snippet": FirewallRules = "", [Protects, Global], Unsupported, "Hawser has no web application firewall (ModSecurity). Rules that may block, by `SecRuleEngine On` or an `Include`, close the route";
    }
}
