//! Every annotation of ingress-nginx 1.15.

super::entry::table! {
    "Bodies, headers and timeouts" {
        PROXY_BODY_SIZE "proxy-body-size": Size = "1m", [Global, RarelyNoticed], Differs, "A larger request body gets 413, and `0` means no limit. A gRPC stream has no limit";
        PROXY_REQUEST_BUFFERING "proxy-request-buffering": Bool = "on", [Global], Works, "A body of unknown length that ends within 8 MiB reaches the pod with a `Content-Length`. With `off`, it is streamed at once";
        PROXY_CONNECT_TIMEOUT "proxy-connect-timeout": Seconds = "5", [Global], Works, "Limits each attempt to connect to a pod";
        PROXY_READ_TIMEOUT "proxy-read-timeout": Seconds = "60", [Global], Works, "Limits how long a pod, a WebSocket or a gRPC stream may be silent";
        PROXY_SEND_TIMEOUT "proxy-send-timeout": Seconds = "60", [Global], Differs, "Both directions share one timeout, which is the longer of this and `proxy-read-timeout`";
        PROXY_BUFFER_SIZE "proxy-buffer-size": Size = "32k", [Global], Works, "Sets the room for response headers, up to the ConfigMap's `max-header-buffer-size`. All routes get the largest size that any route asks for";
        LIMIT_RATE "limit-rate": Count = "0", [Global], Works, "Limits each response to this many KiB a second";
        LIMIT_RATE_AFTER "limit-rate-after": Count = "0", [Global], Differs, "A response of up to this many KiB is not slowed. A longer response is slowed from its first byte";
        PROXY_BUFFERING "proxy-buffering": Bool = "off", [Global], Accepted, "Responses are always streamed";
        CLIENT_BODY_BUFFER_SIZE "client-body-buffer-size": Size = "", [Global], Accepted, "Nothing is spooled to disk";
        PROXY_BUFFERS_NUMBER "proxy-buffers-number": Count = "", [Global], Accepted, "It only tunes nginx's buffers";
        PROXY_BUSY_BUFFERS_SIZE "proxy-busy-buffers-size": Size = "", [Global], Accepted, "It only tunes nginx's buffers";
        PROXY_MAX_TEMP_FILE_SIZE "proxy-max-temp-file-size": Size = "", [Global], Accepted, "Nothing is spooled to disk";
    }
    "Backends" {
        BACKEND_PROTOCOL "backend-protocol": BackendProtocol = "HTTP", [Protects], Works, "Says what the pod speaks: `HTTP`, `HTTPS`, `GRPC`, `GRPCS` or `AUTO_HTTP`. FastCGI is not supported, so `FCGI` closes the route. An unknown value means `HTTP`, but closes a route that has `proxy-ssl-secret`";
        SERVICE_UPSTREAM "service-upstream": Bool = "false", [Global], Works, "Sends requests to the Service's cluster IP. A headless Service's pods are still reached directly";
        UPSTREAM_VHOST "upstream-vhost": PlainText = "", [], Works, "Sets the `Host` header that the pod gets";
        CONNECTION_PROXY_HEADER "connection-proxy-header": Connection = "", [], Works, "`close` ends the connection to the pod after each response. `keep-alive` is the usual behaviour";
        DEFAULT_BACKEND "default-backend": ServiceName = "", [], Works, "This Service's first port answers while the route has no endpoints, and gets `X-Code: 503`. It also serves the pages of `custom-http-errors`";
        CUSTOM_HTTP_ERRORS "custom-http-errors": ErrorStatuses = "", [Global], Works, "Errors with these statuses get their page from `default-backend`. The route's requests then go through [the relay](architecture.md#hops)";
        DISABLE_PROXY_INTERCEPT_ERRORS "disable-proxy-intercept-errors": Bool = "false", [], Works, "Keeps `custom-http-errors` from replacing the application's own errors";
        PROXY_NEXT_UPSTREAM "proxy-next-upstream": RetryCauses = "error timeout", [Global], Differs, "Lists the failures after which a request goes to another pod. Each of these groups also turns on the groups before it: `error` and `timeout`, then `invalid_header`, then `http_502` to `http_504`, then `http_500`. A 4xx is never retried. A POST, PATCH or LOCK that reached a pod is retried only with `non_idempotent`. A request whose body was still arriving is never sent again";
        PROXY_NEXT_UPSTREAM_TRIES "proxy-next-upstream-tries": Count = "3", [Global], Differs, "Limits the tries, counting the first. The number is rounded down to 1, 2, 3 or 5, and `0` means 5";
        PROXY_NEXT_UPSTREAM_TIMEOUT "proxy-next-upstream-timeout": SecondsOrZero = "0", [Global], Differs, "Limits the number of tries, and not their time. It is divided by the shorter of the connect and read timeouts, so with `10` and a connect timeout of 5 s, a request is tried twice";
        PROXY_SSL_SECRET "proxy-ssl-secret": Reference = "", [Protects], Works, "Names a Secret whose `ca.crt` verifies the pod. Its `tls.crt` and `tls.key`, if present, are sent as a client certificate. The other `proxy-ssl-*` annotations need this one";
        PROXY_SSL_VERIFY "proxy-ssl-verify": Bool = "off", [Protects], Works, "Verifies the pod's certificate. A failure gives 502";
        PROXY_SSL_NAME "proxy-ssl-name": ServerName = "", [Protects], Works, "The pod's certificate must have this name. The default is `SERVICE.NAMESPACE.svc`";
        PROXY_SSL_SERVER_NAME "proxy-ssl-server-name": Bool = "off", [], Works, "Sends `proxy-ssl-name` to the pod as SNI";
        PROXY_SSL_PROTOCOLS "proxy-ssl-protocols": TlsVersions = "", [], Works, "Lists the TLS versions to offer the pod. The default is TLS 1.2 and 1.3";
        PROXY_SSL_CIPHERS "proxy-ssl-ciphers": CipherList = "", [], Works, "Lists the ciphers to offer the pod under TLS 1.2";
        PROXY_SSL_VERIFY_DEPTH "proxy-ssl-verify-depth": Count = "", [], Unsupported, "HAProxy cannot limit a chain's length, so any chain that leads to the CA is trusted";
        PROXY_HTTP_VERSION "proxy-http-version": Anything = "", [Global], Unsupported, "Pods get HTTP/1.1, unless the client spoke 1.0";
        FASTCGI_INDEX "fastcgi-index": Anything = "", [], Unsupported, "FastCGI is not supported; put an HTTP server in the pod";
        FASTCGI_PARAMS_CONFIGMAP "fastcgi-params-configmap": Anything = "", [], Unsupported, "FastCGI is not supported; put an HTTP server in the pod";
    }
    "Balancing and affinity" {
        LOAD_BALANCE "load-balance": LoadBalance = "round_robin", [Global], Differs, "Chooses how requests are spread over the pods. `ewma` picks the pod with the fewest open requests";
        UPSTREAM_HASH_BY "upstream-hash-by": PlainText = "", [], Works, "Requests with the same value of this text, such as `$request_uri`, go to the same pod on every replica";
        UPSTREAM_HASH_BY_SUBSET "upstream-hash-by-subset": Bool = "false", [], Differs, "Each value of `upstream-hash-by` gets a small group of pods, and a request goes to one of them at random. The groups overlap";
        UPSTREAM_HASH_BY_SUBSET_SIZE "upstream-hash-by-subset-size": Count = "3", [], Differs, "Sets the most pods in one group of `upstream-hash-by-subset`. The groups overlap";
        AFFINITY "affinity": AffinityKind = "", [], Works, "`cookie` keeps a client with its pod, on every replica. A cookie that ingress-nginx set is replaced by a new one";
        AFFINITY_MODE "affinity-mode": Anything = "", [], Accepted, "Sessions always stay with their pod, as under `persistent`";
        AFFINITY_CANARY_BEHAVIOR "affinity-canary-behavior": CanaryAffinity = "sticky", [], Works, "With `sticky`, the affinity cookie also keeps a client with the canary, or away from it. With `legacy` it does not";
        SESSION_COOKIE_NAME "session-cookie-name": Word = "INGRESSCOOKIE", [], Works, "Names the affinity cookie";
        SESSION_COOKIE_PATH "session-cookie-path": Attribute = "", [], Works, "Sets the cookie's `Path`. The default is the rule's path, or the literal start of a pattern";
        SESSION_COOKIE_DOMAIN "session-cookie-domain": Attribute = "", [], Works, "Sets the cookie's `Domain`";
        SESSION_COOKIE_MAX_AGE "session-cookie-max-age": Seconds = "", [], Works, "Sets the cookie's `Max-Age`";
        SESSION_COOKIE_EXPIRES "session-cookie-expires": Seconds = "", [], Works, "Sets the cookie's `Expires` to this long from now";
        SESSION_COOKIE_SECURE "session-cookie-secure": Bool = "false", [], Works, "Marks the cookie `Secure` over plain HTTP too";
        SESSION_COOKIE_SAMESITE "session-cookie-samesite": SameSite = "", [], Works, "Sets the cookie's `SameSite`";
        SESSION_COOKIE_CONDITIONAL_SAMESITE_NONE "session-cookie-conditional-samesite-none": Bool = "false", [], Works, "Leaves out `SameSite=None` for old versions of Chrome and Safari";
        SESSION_COOKIE_CHANGE_ON_FAILURE "session-cookie-change-on-failure": Bool = "", [], Accepted, "After a failed connection, a client always gets another pod and a new cookie";
    }
    "Canaries and mirrors" {
        CANARY "canary": Bool = "false", [Protects], Works, "Makes this Ingress a [canary](recipes.md#a-canary), which takes some of the requests for another Ingress's host and path. The other Ingress's annotations still apply";
        CANARY_WEIGHT "canary-weight": Count = "0", [], Works, "The canary gets this many of every `canary-weight-total` requests, at random";
        CANARY_WEIGHT_TOTAL "canary-weight-total": Count = "100", [], Works, "Sets the total that `canary-weight` is a part of. It is at least 100";
        CANARY_BY_HEADER "canary-by-header": Word = "", [], Works, "Names a request header. `always` in it picks the canary, and `never` avoids it. The header outranks the cookie and the weight";
        CANARY_BY_HEADER_VALUE "canary-by-header-value": Line = "", [], Works, "This value of the header picks the canary, in place of `always` and `never`";
        CANARY_BY_HEADER_PATTERN "canary-by-header-pattern": Regex = "", [], Works, "A value of the header that matches this pattern picks the canary";
        CANARY_BY_COOKIE "canary-by-cookie": Word = "", [], Works, "Names a cookie. `always` in it picks the canary, and `never` avoids it";
        MIRROR_TARGET "mirror-target": Url = "", [RarelyNoticed], Differs, "This URL gets a copy of each request, unless the body is over 8 MiB";
        MIRROR_HOST "mirror-host": PlainText = "", [], Works, "Sets the copy's `Host` header";
        MIRROR_REQUEST_BODY "mirror-request-body": Bool = "on", [], Works, "With `off`, every request is copied, but without its body";
    }
    "Paths and redirects" {
        USE_REGEX "use-regex": Bool = "false", [Host, Protects], Works, "Makes every path of the host [a regular expression](routing.md#patterns)";
        REWRITE_TARGET "rewrite-target": Target = "", [Protects], Works, "Replaces the whole path that the pod gets, where `$1` is the pattern's first group. It implies `use-regex`. A URL redirects with 302";
        X_FORWARDED_PREFIX "x-forwarded-prefix": PlainText = "", [], Works, "Sets `X-Forwarded-Prefix` on requests whose path is rewritten";
        SSL_REDIRECT "ssl-redirect": Bool = "true", [Global], Works, "Redirects HTTP to HTTPS if the host has TLS. `false` serves both";
        FORCE_SSL_REDIRECT "force-ssl-redirect": Bool = "false", [Global], Works, "Redirects HTTP to HTTPS even if the host has no TLS, as when a load balancer ends TLS";
        USE_PORT_IN_REDIRECTS "use-port-in-redirects": Bool = "false", [Global], Works, "Adds the port of `--https-port` to the redirect to HTTPS";
        PRESERVE_TRAILING_SLASH "preserve-trailing-slash": Bool = "", [Global], Accepted, "A final slash is always kept";
        RELATIVE_REDIRECTS "relative-redirects": Bool = "false", [Global], Works, "A redirect to a path stays relative, without a scheme and a host";
        PERMANENT_REDIRECT "permanent-redirect": Location = "", [Protects], Works, "Redirects every request to this URL. The Service need not exist";
        PERMANENT_REDIRECT_CODE "permanent-redirect-code": RedirectStatus = "301", [], Works, "Sets the status of `permanent-redirect`";
        TEMPORAL_REDIRECT "temporal-redirect": Location = "", [Protects], Works, "Redirects every request to this URL, and outranks `permanent-redirect`";
        TEMPORAL_REDIRECT_CODE "temporal-redirect-code": RedirectStatus = "302", [], Works, "Sets the status of `temporal-redirect`";
        APP_ROOT "app-root": AbsolutePath = "", [Host], Works, "Redirects `/` to this path, with 302";
        FROM_TO_WWW_REDIRECT "from-to-www-redirect": Bool = "false", [Host], Differs, "Redirects `www.HOST` to the host, or the bare name to a host that starts with `www.`. The location names no port, and keeps a final slash";
        SERVER_ALIAS "server-alias": HostNames = "", [Host], Differs, "Adds names for the Ingress's first host. A rule for the same name outranks an alias. `*.` stands for up to six labels, and patterns (`~`) are not supported";
    }
    "Responses" {
        CUSTOM_HEADERS "custom-headers": Reference = "", [Protects], Works, "Names a ConfigMap of headers to add to responses. `global-allowed-response-headers` must list each of them";
        PROXY_REDIRECT_FROM "proxy-redirect-from": Prefix = "off", [Global], Works, "Where a response's `Location` or `Refresh` starts with this text, `proxy-redirect-to` replaces the text";
        PROXY_REDIRECT_TO "proxy-redirect-to": Prefix = "off", [Global], Works, "Gives the replacement for `proxy-redirect-from`";
        PROXY_COOKIE_DOMAIN "proxy-cookie-domain": FromTo = "off", [Global], Works, "Replaces the `Domain` of the pod's cookies, as in `shop.internal shop.example.com`";
        PROXY_COOKIE_PATH "proxy-cookie-path": FromTo = "off", [Global], Works, "Replaces the start of the `Path` of the pod's cookies, as in `/app/ /`";
        ENABLE_CORS "enable-cors": Bool = "false", [], Works, "Adds the CORS headers for an allowed origin, and answers its `OPTIONS` requests with 204";
        CORS_ALLOW_ORIGIN "cors-allow-origin": Origins = "*", [], Works, "Lists the allowed origins. `*.` stands for one label, and `$http_origin` for any origin. A bad value turns CORS off";
        CORS_ALLOW_METHODS "cors-allow-methods": Listing = "GET, PUT, POST, DELETE, PATCH, OPTIONS", [], Works, "Sets `Access-Control-Allow-Methods`. Other methods still reach the pod";
        CORS_ALLOW_HEADERS "cors-allow-headers": Listing = "DNT,Keep-Alive,User-Agent,X-Requested-With,If-Modified-Since,Cache-Control,Content-Type,Range,Authorization", [], Works, "Sets `Access-Control-Allow-Headers`";
        CORS_ALLOW_CREDENTIALS "cors-allow-credentials": Bool = "true", [], Works, "Sends `Access-Control-Allow-Credentials`. A bad value turns CORS off";
        CORS_EXPOSE_HEADERS "cors-expose-headers": Listing = "", [], Works, "Sets `Access-Control-Expose-Headers`";
        CORS_MAX_AGE "cors-max-age": SecondsOrZero = "1728000", [], Works, "Says how long a browser may remember the answer to a preflight";
        HTTP2_PUSH_PRELOAD "http2-push-preload": Bool = "", [], Accepted, "Server push is obsolete";
    }
    "Addresses and limits" {
        ALLOWLIST_SOURCE_RANGE "allowlist-source-range": Networks = "", [Protects], Works, "Clients outside these networks get 403. An empty value closes the route";
        WHITELIST_SOURCE_RANGE "whitelist-source-range": Networks = "", [Protects, Global], Works, "This is the older name of `allowlist-source-range`. An empty value counts as unset";
        DENYLIST_SOURCE_RANGE "denylist-source-range": Networks = "", [Protects, Global], Works, "Clients in these networks get 403, even if the allowlist has them";
        SATISFY "satisfy": Satisfy = "all", [], Works, "With `all`, a client needs both an allowed address and valid credentials. With `any`, one of them is enough";
        LIMIT_RPS "limit-rps": Count = "0", [Ingress], Works, "Limits each client's requests a second. Each replica counts for itself, and further requests get 503";
        LIMIT_RPM "limit-rpm": Count = "0", [Ingress], Works, "Limits each client's requests a minute, as `limit-rps` does";
        LIMIT_BURST_MULTIPLIER "limit-burst-multiplier": Count = "5", [Ingress], Works, "Sets the burst as a multiple of the limit, plus one request. With `limit-rps: 2` and `5` here, 11 requests pass at once";
        LIMIT_CONNECTIONS "limit-connections": Count = "0", [Ingress], Works, "Limits each client's open requests. Each replica counts for itself";
        LIMIT_ALLOWLIST "limit-allowlist": Networks = "", [Ingress], Works, "Clients in these networks have no limit on their rate or their open requests";
        LIMIT_WHITELIST "limit-whitelist": Networks = "", [Ingress], Works, "This is the older name of `limit-allowlist`";
    }
    "Auth" {
        AUTH_TYPE "auth-type": AuthType = "", [Protects], Works, "`basic` asks for a password. `digest` closes the route";
        AUTH_SECRET "auth-secret": Reference = "", [Protects], Works, "Names the Secret with the users, in [any of htpasswd's hashes](security.md#auth)";
        AUTH_SECRET_TYPE "auth-secret-type": SecretLayout = "auth-file", [Protects], Works, "With `auth-file`, the Secret has an htpasswd file under the key `auth`. With `auth-map`, it has a key for each user";
        AUTH_REALM "auth-realm": Line = "", [], Works, "Sets the realm that a browser shows when it asks for the password";
        AUTH_URL "auth-url": Url = "", [Protects], Works, "Hawser [asks this auth service](recipes.md#single-sign-on-with-oauth2-proxy) about each request. 2xx admits the request, 401 and 403 go to the client, and any other status gives 500";
        AUTH_METHOD "auth-method": Method = "GET", [], Works, "Sets the method of the auth request. Setting it also adds `X-Original-URI` and `X-Scheme` to that request";
        AUTH_SIGNIN "auth-signin": Location = "", [], Works, "Turns the auth service's 401 into a redirect to this URL, with the original URL as a parameter. With `custom-http-errors`, the pod's 401 is redirected too";
        AUTH_SIGNIN_REDIRECT_PARAM "auth-signin-redirect-param": Word = "rd", [], Works, "Names the parameter of `auth-signin` that holds the original URL";
        AUTH_RESPONSE_HEADERS "auth-response-headers": HeaderNames = "", [Protects], Works, "These headers of the auth service's response are added to the pod's request. The client's own copies are removed";
        AUTH_REQUEST_REDIRECT "auth-request-redirect": PlainText = "$request_uri", [], Works, "Sets `X-Auth-Request-Redirect` on the auth request";
        AUTH_PROXY_SET_HEADERS "auth-proxy-set-headers": Reference = "", [Protects], Works, "Names a ConfigMap of headers to add to the auth request";
        AUTH_ALWAYS_SET_COOKIE "auth-always-set-cookie": Bool = "false", [], Works, "The client gets the auth service's cookies with error responses too";
        AUTH_CACHE_KEY "auth-cache-key": PlainText = "", [], Works, "[Caches the auth service's responses](security.md#auth) by host, rule and this text, unless they set a cookie or `Cache-Control` forbids it";
        AUTH_CACHE_DURATION "auth-cache-duration": Lifetimes = "200 202 401 5m", [], Works, "Says which statuses are cached, and for how long. A response's own caching headers outrank it";
        ENABLE_GLOBAL_AUTH "enable-global-auth": Bool = "true", [], Works, "`false` skips the ConfigMap's `global-auth-url`";
        AUTH_KEEPALIVE "auth-keepalive": Count = "", [], Accepted, "Connections to an auth service are always reused";
        AUTH_KEEPALIVE_REQUESTS "auth-keepalive-requests": Count = "", [], Accepted, "It only tunes nginx's pool of connections";
        AUTH_KEEPALIVE_TIMEOUT "auth-keepalive-timeout": SecondsOrZero = "", [], Accepted, "It only tunes nginx's pool of connections";
        AUTH_KEEPALIVE_SHARE_VARS "auth-keepalive-share-vars": Bool = "", [], Accepted, "It only tunes nginx's pool of connections";
    }
    "TLS" {
        AUTH_TLS_SECRET "auth-tls-secret": Reference = "", [Host, Protects], Works, "Requires a client certificate that leads to this Secret's `ca.crt` and is not in its `ca.crl`. Other clients get 400, and a connection that was made for another host gets 421. Plain HTTP is not checked";
        AUTH_TLS_VERIFY_CLIENT "auth-tls-verify-client": VerifyClient = "on", [Host], Works, "`on` requires a certificate, `optional` verifies one if it is sent, `optional_no_ca` also takes an unknown issuer, and `off` asks for none";
        AUTH_TLS_PASS_CERTIFICATE_TO_UPSTREAM "auth-tls-pass-certificate-to-upstream": Bool = "false", [Host], Works, "Gives the pod the client's certificate in `ssl-client-cert`, beside the other `ssl-client-*` headers";
        AUTH_TLS_ERROR_PAGE "auth-tls-error-page": FixedLocation = "", [Host], Works, "A client without a valid certificate is redirected here with 302, in place of the 400";
        AUTH_TLS_MATCH_CN "auth-tls-match-cn": Regex = "", [Host, Protects], Works, "A client whose certificate's subject does not match gets 403";
        AUTH_TLS_VERIFY_DEPTH "auth-tls-verify-depth": Count = "", [Host], Unsupported, "HAProxy cannot limit a chain's length, so any chain that leads to the CA is trusted";
        SSL_PASSTHROUGH "ssl-passthrough": Bool = "false", [Host, Protects], Works, "Passes the host's TLS connections untouched to the cluster IP of the Service that has its `/`. It needs `--enable-ssl-passthrough`. No other annotation applies to those connections";
        SSL_CIPHERS "ssl-ciphers": CipherList = "", [Host, Global], Works, "Lists the ciphers for clients that use TLS 1.2. Only AES and ChaCha20 suites are available";
        SSL_PREFER_SERVER_CIPHERS "ssl-prefer-server-ciphers": Bool = "true", [Host, Global], Accepted, "The server's order of ciphers counts, unless the ConfigMap says otherwise for all hosts";
    }
    "Snippets" {
        CONFIGURATION_SNIPPET "configuration-snippet": Source = "", [Protects], Works, "These nginx directives are [translated](snippets.md) for the Ingress's routes";
        SERVER_SNIPPET "server-snippet": Source = "", [Host, Protects], Works, "These nginx directives are [translated](snippets.md) for the whole host";
        AUTH_SNIPPET "auth-snippet": Source = "", [Protects], Works, "These nginx directives are [translated](snippets.md#the-auth-snippet) for the request to `auth-url`";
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
