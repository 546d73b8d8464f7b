# HOST stands for the case's own host. The lines' grammar is in e2e/src/expectation.rs.

# Bodies, headers and timeouts
- test: {proxy-body-size: 2k}
  expect:
    - 'POST http://HOST/ | body 2048 -> web'
    - 'POST http://HOST/ | body 2049 -> 413'
    - 'POST http://HOST/ | streamed 2049 -> 413'
- test: {proxy-body-size: 3MB}
  with: {enable-cors: "true"}
  expect:
    - 'POST http://HOST/ | body 3145728 -> web'
    - 'POST http://HOST/ | Content-Length: 3145729 -> 413'
- test: {proxy-request-buffering: "off"}
  expect: ['POST http://HOST/ | streamed 1100000 -> web | body 1100000']
- test: {proxy-connect-timeout: 100ms}
  service: deaf
  expect: ['GET http://HOST/ -> 504']
- test: {proxy-read-timeout: 1s}
  expect: ['GET http://HOST/ | x-delay: 4000 -> 504']
- test: {proxy-send-timeout: "30"}
  with: {proxy-read-timeout: "1"}
  expect: ['GET http://HOST/ | x-delay: 4000 -> web']
- test: {limit-rate: "4"}
  expect: ['GET http://HOST/ | x-pad: 20000 -> web | slower than 3']
- test: {limit-rate-after: "100"}
  with: {limit-rate: "1"}
  expect: ['GET http://HOST/ | x-pad: 90000 -> web']

# Backends
- test: {backend-protocol: HTTPS}
  expect: ['GET http://HOST/ -> web | > :tls: * | > :sni:']
- test: {backend-protocol: GRPC}
  expect: ['GRPC https://HOST/ -> 3 messages']
- test: {backend-protocol: grpcs}
  expect:
    - 'GRPC https://HOST/ -> 3 messages'
    - 'GET https://HOST/ -> web | > :tls: *'
- test: {backend-protocol: AUTO_HTTP}
  expect:
    - 'GET http://HOST/ -> web | > :tls:'
    - 'GET https://HOST/ -> web | > :tls: *'
- test: {backend-protocol: FCGI}
  expect: ['GET http://HOST/ -> 503']
- test: {service-upstream: "true"}
  expect: ['GET http://HOST/ -> web-ip']
- test: {upstream-vhost: inner.test}
  expect:
    - 'GET http://HOST/ -> web | > Host: inner.test | > X-Forwarded-Host: HOST'
    - 'GET https://HOST/ | http2 -> web | > Host: inner.test'
- test: {upstream-vhost: "$service_name.$ingress_name:$service_port"}
  expect: ['GET http://HOST/ -> web | > Host: web.HOST:80']
- test: {connection-proxy-header: close}
  expect: ['GET http://HOST/ -> web | > Connection: close']
- test: {default-backend: errors}
  service: empty
  expect: ['GET http://HOST/a -> errors | path /a']
- test: {custom-http-errors: "403,404"}
  with: {default-backend: errors, denylist-source-range: 10.9.0.0/16}
  expect:
    - 'GET http://HOST/a?b | x-status: 404 | Accept: text/x -> 404 | pod errors | path / | > X-Code: 404 | > X-Format: text/x | > X-Original-URI: /a?b | > X-Ingress-Name: HOST | > X-Service-Name: web'
    - 'GET http://HOST/ | from 10.9.0.1 -> 403 | pod errors | > X-Code: 403 | > X-Service-Port: 80'
    - 'GET http://HOST/ | x-status: 500 -> 500 | pod web'
- test: {custom-http-errors: "500"}
  expect: ['GET http://HOST/ | x-status: 500 -> 404']
- test: {disable-proxy-intercept-errors: "true"}
  with: {custom-http-errors: "404", default-backend: errors}
  expect: ['GET http://HOST/ | x-status: 404 -> 404 | pod web']
- test: {proxy-next-upstream: error timeout http_503}
  expect:
    - 'GET http://HOST/ | x-failures: 2 -> web'
    - 'GET http://HOST/ | x-failures: 3 -> 503'
    - 'POST http://HOST/ | x-failures: 1 -> 503'
- test: {proxy-next-upstream: http_503 non_idempotent}
  expect: ['POST http://HOST/ | body 10 | x-failures: 1 -> web']
- test: {proxy-next-upstream-tries: "5"}
  with: {proxy-next-upstream: http_503}
  expect: ['GET http://HOST/ | x-failures: 4 -> web']
- test: {proxy-next-upstream-timeout: "5"}
  with: {proxy-next-upstream: http_503}
  expect: ['GET http://HOST/ | x-failures: 1 -> 503']
- test: {proxy-ssl-secret: identity}
  with: {backend-protocol: HTTPS}
  expect: ['GET http://HOST/ -> web | > :client: proxy']
- test: {proxy-ssl-verify: "on"}
  with: {backend-protocol: HTTPS, proxy-ssl-secret: other-ca, proxy-ssl-name: pod.test}
  expect: ['GET http://HOST/ -> 502']
- test: {proxy-ssl-name: pod.test}
  with: {backend-protocol: HTTPS, proxy-ssl-secret: ca, proxy-ssl-verify: "on"}
  expect: ['GET http://HOST/ -> web | > :sni:']
- test: {proxy-ssl-server-name: "on"}
  with: {backend-protocol: HTTPS, proxy-ssl-secret: ca, proxy-ssl-name: pod.test}
  expect: ['GET http://HOST/ -> web | > :sni: pod.test']
- test: {proxy-ssl-protocols: TLSv1.2}
  with: {backend-protocol: HTTPS, proxy-ssl-secret: ca}
  expect: ['GET http://HOST/ -> web | > :tls: TLSv1_2']
- test: {proxy-ssl-ciphers: ECDHE+CHACHA20}
  with: {backend-protocol: HTTPS, proxy-ssl-secret: ca, proxy-ssl-protocols: TLSv1.2}
  expect: ['GET http://HOST/ -> web | > :cipher: *CHACHA20*']

# Balancing and affinity
- test: {load-balance: ewma}
  service: two
  expect: ['GET http://HOST/ | beside 1 | times 6 -> 1 pod']
- test: {upstream-hash-by: $request_uri}
  service: many
  expect: ['GET http://HOST/a | times 8 -> 1 pod']
- test: {upstream-hash-by: $binary_remote_addr}
  service: many
  expect: ['GET http://HOST/ | times 8 -> 1 pod']
- test: {upstream-hash-by: "$http_x_user-$arg_a"}
  service: many
  expect: ['GET http://HOST/?a=1 | X-User: u | times 8 -> 1 pod']
- test: {upstream-hash-by-subset: "true"}
  with: {upstream-hash-by: $request_uri, upstream-hash-by-subset-size: "20"}
  service: many
  expect: ['GET http://HOST/ | times 60 -> 2-8 pods']
- test: {upstream-hash-by-subset-size: "50"}
  with: {upstream-hash-by: $request_uri, upstream-hash-by-subset: "true"}
  service: many
  expect: ['GET http://HOST/ | times 100 -> 4-8 pods']
- test: {affinity: cookie}
  service: many
  expect:
    - 'GET http://HOST/ -> 1 pod | < Set-Cookie: INGRESSCOOKIE=*; Path=/; HttpOnly'
    - 'GET https://HOST/ -> 1 pod | < Set-Cookie: *; Secure'
    - 'GET http://HOST/ | with cookie | times 8 -> 1 pod | < Set-Cookie: | > Cookie: a=1; INGRESSCOOKIE=*'
    - 'GET http://HOST/ | Cookie: INGRESSCOOKIE=0123456789abcdef -> 1 pod | < Set-Cookie: INGRESSCOOKIE=*'
- test: {affinity-canary-behavior: legacy}
  with: {canary: "true", canary-weight: "50"}
  main: {affinity: cookie}
  service: next
  expect: ['GET http://HOST/ | with cookie | times 40 -> 2 pods']
- test: {session-cookie-name: Route.1}
  with: {affinity: cookie}
  service: many
  expect:
    - 'GET http://HOST/ -> 1 pod | < Set-Cookie: Route.1=*'
    - 'GET http://HOST/ | with cookie | times 8 -> 1 pod'
- test: {session-cookie-path: /app}
  with: {affinity: cookie}
  expect: ['GET http://HOST/ -> web | < Set-Cookie: *; Path=/app; HttpOnly']
- test: {session-cookie-domain: .example.test}
  with: {affinity: cookie}
  expect: ['GET http://HOST/ -> web | < Set-Cookie: *; Domain=.example.test*']
- test: {session-cookie-max-age: "3600"}
  with: {affinity: cookie}
  expect: ['GET http://HOST/ -> web | < Set-Cookie: *; Max-Age=3600*']
- test: {session-cookie-expires: "3600"}
  with: {affinity: cookie}
  expect: ['GET http://HOST/ -> web | < Set-Cookie: *; Expires=*GMT']
- test: {session-cookie-secure: "true"}
  with: {affinity: cookie}
  expect: ['GET http://HOST/ -> web | < Set-Cookie: *; Secure']
- test: {session-cookie-samesite: strict}
  with: {affinity: cookie}
  expect: ['GET http://HOST/ -> web | < Set-Cookie: *; SameSite=Strict']
- test: {session-cookie-conditional-samesite-none: "true"}
  with: {affinity: cookie, session-cookie-samesite: None}
  expect:
    - 'GET http://HOST/ | User-Agent: Chrome/130.0 -> web | < Set-Cookie: *; SameSite=None'
    - 'GET http://HOST/ | User-Agent: Chrome/60.0 -> web | < Set-Cookie: *; HttpOnly'

# Canaries and mirrors
- test: {canary: "true"}
  with: {canary-weight: "100"}
  main: {whitelist-source-range: 10.0.0.0/8}
  service: next
  expect:
    - 'GET http://HOST/ | from 10.1.2.3 -> next'
    - 'GET http://HOST/ -> 403'
- test: {canary-weight: "50"}
  with: {canary: "true"}
  main: {}
  service: next
  expect: ['GET http://HOST/ | times 60 -> 5-55 next + 5-55 web']
- test: {canary-weight: "50"}
  with: {canary: "true"}
  main: {affinity: cookie}
  service: next
  expect:
    - 'GET http://HOST/ | times 40 -> 2 pods'
    - 'GET http://HOST/ | with cookie | times 20 -> 1 pod'
- test: {canary-weight-total: "200"}
  with: {canary: "true", canary-weight: "100"}
  main: {}
  service: next
  expect: ['GET http://HOST/ | times 60 -> 2 pods']
- test: {canary-by-header: X-Canary}
  with: {canary: "true"}
  main: {rewrite-target: "/?a=b"}
  service: next
  expect:
    - 'GET http://HOST/ | X-Canary: always -> next'
    - 'GET http://HOST/ | X-Canary: never -> web'
    - 'GET http://HOST/ -> web'
- test: {canary-by-header-value: two words}
  with: {canary: "true", canary-by-header: X-C}
  main: {}
  service: next
  expect:
    - 'GET http://HOST/ | X-C: two words -> next'
    - 'GET http://HOST/ | X-C: always -> web'
- test: {canary-by-header-pattern: "be?ta"}
  with: {canary: "true", canary-by-header: X-C}
  main: {}
  service: next
  expect:
    - 'GET http://HOST/ | X-C: a-beta-b -> next'
    - 'GET http://HOST/ | X-C: alpha -> web'
- test: {canary-by-cookie: beta}
  with: {canary: "true", canary-weight: "100"}
  main: {}
  service: next
  expect:
    - 'GET http://HOST/ | Cookie: a=1; beta=never -> web'
    - 'GET http://HOST/ -> next'
- test: {mirror-target: "http://mirror.cases.test:8080$request_uri"}
  expect: ['POST http://HOST/a?b | body 100 -> web | at mirror: path /a?b | at mirror: body 100 | at mirror: > Host: mirror.cases.test']
- test: {mirror-host: copy.test}
  with: {mirror-target: "http://mirror.cases.test:8080/"}
  expect: ['GET http://HOST/ -> web | at mirror: > Host: copy.test']
- test: {mirror-request-body: "off"}
  with: {mirror-target: "http://mirror.cases.test:8080/"}
  expect: ['POST http://HOST/ | body 100 -> web | body 100 | at mirror: body 0']

# Paths and redirects
- test: {use-regex: "true"}
  path: "/v[0-9]+/items"
  expect:
    - 'GET http://HOST/V12/items/x -> web | path /V12/items/x'
    - 'GET http://HOST/a/v1/items -> 404'
- test: {rewrite-target: /$2}
  with: {use-regex: "true"}
  path: "/api(/|$)(.*)"
  expect:
    - 'GET http://HOST//api//x?y=1 -> web | path /x?y=1'
    - 'GET http://HOST/api/a%2Fb%40%2B%20%3F%25%0d%0a%7C%C3%A9 -> web | path /a/b@+%20%3F%25%0D%0A%7C%C3%A9'
    - 'GET https://HOST/api | http2 -> web | path /'
- test: {rewrite-target: "/index.php?page=$1"}
  with: {use-regex: "true"}
  path: "/(.*)"
  expect: ['GET http://HOST/a%26b?c=1 -> web | path /index.php?page=a%26b&c=1']
- test: {x-forwarded-prefix: /$1}
  with: {rewrite-target: /$2}
  path: "/([a-z]+)/(.*)"
  expect: ['GET http://HOST/shop/x -> web | path /x | > X-Forwarded-Prefix: /shop']
- test: {ssl-redirect: "false"}
  expect: ['GET http://HOST/ -> web']
- test: {force-ssl-redirect: "true"}
  with: {ssl-redirect: "false"}
  expect:
    - 'GET http://HOST/a/?b -> 308 | < Location: https://HOST/a/?b'
    - 'GET https://HOST/ -> web'
- test: {use-port-in-redirects: "true"}
  expect: ['GET http://HOST/a -> 308 | < Location: https://HOST:*/a']
- test: {relative-redirects: "true"}
  with: {app-root: /home}
  expect: ['GET http://HOST/ -> 302 | < Location: /home']
- test: {permanent-redirect: "https://new.test$request_uri"}
  service: missing
  expect: ['GET http://HOST/a?b -> 301 | < Location: https://new.test/a?b']
- test: {permanent-redirect-code: "308"}
  with: {permanent-redirect: "https://new.test/"}
  expect: ['GET http://HOST/ -> 308 | < Location: https://new.test/']
- test: {temporal-redirect: "https://now.test/"}
  with: {permanent-redirect: "https://new.test/", whitelist-source-range: 10.0.0.0/8}
  expect: ['GET http://HOST/ -> 302 | < Location: https://now.test/']
- test: {temporal-redirect-code: "307"}
  with: {temporal-redirect: "https://now.test/"}
  expect: ['GET http://HOST/ -> 307']
- test: {app-root: /home}
  expect:
    - 'GET http://HOST:81/?x=1 -> 302 | < Location: http://HOST:81/home'
    - 'GET http://HOST/a -> web'
- test: {from-to-www-redirect: "true"}
  expect: ['GET http://www.HOST/a/?b -> 308 | < Location: http://HOST/a/?b']
- test: {server-alias: "also.HOST, *.any.HOST"}
  with: {whitelist-source-range: 10.0.0.0/8}
  expect:
    - 'GET http://also.HOST/ | from 10.1.2.3 -> web'
    - 'GET http://x.any.HOST/ -> 403'

# Responses
- test: {custom-headers: headers}
  expect: ['GET http://HOST/ | x-status: 500 | x-reply: X-Extra: own -> 500 | < X-Extra: for HOST']
- test: {proxy-redirect-from: "http://in.test:8080/"}
  with: {proxy-redirect-to: "https://out.test/"}
  expect:
    - 'GET http://HOST/ | x-reply: Location: http://in.test:8080/a b | x-reply: Refresh: 1; url=http://in.test:8080/c -> web | < Location: https://out.test/a b | < Refresh: 1; url=https://out.test/c'
    - 'GET http://HOST/ | x-reply: Location: http://other.test/ -> web | < Location: http://other.test/'
- test: {proxy-redirect-to: "https://"}
  with: {proxy-redirect-from: "http://"}
  expect: ['GET http://HOST/ | x-reply: Location: http://a.test/ -> web | < Location: https://a.test/']
- test: {proxy-cookie-domain: in.test out.test}
  expect: ['GET http://HOST/ | x-reply: Set-Cookie: a=1; Domain=.In.test; Secure | x-reply: Set-Cookie: b=2; Domain=in.test.x -> web | < Set-Cookie: a=1; Domain=out.test; Secure + b=2; Domain=in.test.x']
- test: {proxy-cookie-path: /in/ /out/}
  expect: ['GET http://HOST/ | x-reply: Set-Cookie: a=1; Path=/in/x; Secure -> web | < Set-Cookie: a=1; Path=/out/x; Secure']
- test: {enable-cors: "true"}
  with: {whitelist-source-range: 10.0.0.0/8}
  expect:
    - 'OPTIONS http://HOST/ -> 204 | < Access-Control-Allow-Origin: * | < Access-Control-Allow-Credentials: true | < Access-Control-Max-Age: 1728000'
    - 'GET http://HOST/ -> 403 | < Access-Control-Allow-Origin: *'
- test: {cors-allow-origin: "https://a.test, localhost:3000, https://*.b.test:8443"}
  with: {enable-cors: "true"}
  expect:
    - 'GET http://HOST/ | Origin: https://A.test -> web | < Access-Control-Allow-Origin: https://A.test'
    - 'GET http://HOST/ | Origin: https://x.b.test:8443 -> web | < Access-Control-Allow-Origin: https://x.b.test:8443'
    - 'OPTIONS http://HOST/ | Origin: https://a.test.evil.test -> web | < Access-Control-Allow-Origin:'
- test: {cors-allow-methods: "GET, POST,"}
  with: {enable-cors: "true"}
  expect: ['GET http://HOST/ -> web | < Access-Control-Allow-Methods: GET, POST']
- test: {cors-allow-headers: X-A}
  with: {enable-cors: "true"}
  expect: ['GET http://HOST/ -> web | < Access-Control-Allow-Headers: X-A']
- test: {cors-allow-credentials: "false"}
  with: {enable-cors: "true"}
  expect: ['GET http://HOST/ -> web | < Access-Control-Allow-Credentials:']
- test: {cors-expose-headers: X-B}
  with: {enable-cors: "true"}
  expect: ['GET http://HOST/ -> web | < Access-Control-Expose-Headers: X-B']
- test: {cors-max-age: 10m}
  with: {enable-cors: "true"}
  expect: ['GET http://HOST/ -> web | < Access-Control-Max-Age: 600']

# Addresses and limits
- test: {allowlist-source-range: "10.0.0.0/9, 2001:db8::/33"}
  with: {whitelist-source-range: 0.0.0.0/0}
  expect:
    - 'GET http://HOST/ | from 10.127.255.254 -> web'
    - 'GET http://HOST/ | from 2001:db8:7fff::1 -> web'
    - 'GET http://HOST/ | from 10.128.0.1 -> 403'
    - 'GET http://HOST/ | from 2001:db8:8000::1 -> 403'
    - 'GET http://HOST/ | X-Forwarded-For: 10.1.2.3 -> 403'
- test: {whitelist-source-range: 192.0.2.11}
  expect:
    - 'GET http://HOST/ -> 403'
    - 'GET http://HOST/ | from 192.0.2.11 -> web'
- test: {denylist-source-range: 10.9.0.0/16}
  with: {whitelist-source-range: 10.9.0.0/24 10.0.0.0/8}
  expect:
    - 'GET http://HOST/ | from 10.9.0.1 -> 403'
    - 'GET http://HOST/ | from 10.1.0.1 -> web'
- test: {satisfy: any}
  with: {auth-type: basic, auth-secret: users, whitelist-source-range: 10.0.0.0/8}
  expect:
    - 'GET http://HOST/ | from 10.1.2.3 -> web'
    - 'GET http://HOST/ -> 401'
    - 'GET http://HOST/ | as admin:test-only -> web'
- test: {satisfy: any}
  with: {auth-url: "http://auth.cases.test:8080/check", auth-response-headers: X-User, whitelist-source-range: 10.0.0.0/8}
  expect: ['GET http://HOST/ | from 10.1.2.3 | X-User: forged -> web | > X-User: | at auth: times 0']
- test: {limit-rps: "1"}
  expect: ['GET http://HOST/ | times 40 -> 6-39 web + 1-34 503']
- test: {limit-rpm: "2"}
  expect: ['GET http://HOST/ | times 13 -> 11 web + 2 503']
- test: {limit-burst-multiplier: "2"}
  with: {limit-rpm: "1"}
  expect: ['GET http://HOST/ | times 6 -> 3 web + 3 503']
- test: {limit-connections: "2"}
  expect:
    - 'GET http://HOST/ | beside 1 -> web'
    - 'GET http://HOST/ | beside 2 -> 503'
- test: {limit-allowlist: 10.0.0.0/8}
  with: {limit-rpm: "1"}
  expect: ['GET http://HOST/ | times 8 -> web']
- test: {limit-whitelist: 10.0.0.0/8}
  with: {limit-connections: "1"}
  expect: ['GET http://HOST/ | beside 1 -> web']

# Auth
- test: {auth-type: basic}
  with: {auth-secret: users}
  expect:
    - 'GET http://HOST/ -> 401'
    - 'GET http://HOST/ | as admin:wrong -> 401'
    - 'GET http://HOST/ | as admin:test-only -> web | > Authorization:'
- test: {auth-type: digest}
  with: {auth-secret: users}
  expect: ['GET http://HOST/ -> 503']
- test: {auth-secret: users}
  with: {auth-type: basic}
  expect: ['GET http://HOST/ | as admin:test-only -> web']
- test: {auth-secret-type: auth-map}
  with: {auth-type: basic, auth-secret: user-map}
  expect: ['GET http://HOST/ | as admin:test-only -> web']
- test: {auth-realm: 'Staff, "only"'}
  with: {auth-type: basic, auth-secret: users}
  expect: ['GET http://HOST/ -> 401 | < WWW-Authenticate: Basic realm="Staff, \"only\""']
- test: {auth-url: "http://auth.cases.test:8080/check"}
  expect:
    - 'POST http://HOST/a?b | body 9 | x-auth-status: 202 | Cookie: s=1 | X-Original-URL: forged -> web | body 9 | at auth: method GET | at auth: body 0 | at auth: path /check | at auth: > Host: auth.cases.test | at auth: > Cookie: s=1 | at auth: > X-Original-URL: http://HOST/a?b | at auth: > X-Original-Method: POST | at auth: > X-Real-IP: 192.0.2.10'
    - 'GET http://HOST/ | x-auth-reply: WWW-Authenticate: Bearer -> 401 | < WWW-Authenticate: Bearer | at web: times 0'
    - 'GET http://HOST/ | x-auth-status: 403 -> 403'
    - 'GET http://HOST/ | x-auth-status: 302 -> 500'
    - 'GET http://HOST/ | x-auth-hang-up: 1 -> 500'
- test: {auth-method: post}
  with: {auth-url: "http://auth.cases.test:8080/check"}
  expect: ['GET http://HOST/ -> 401 | at auth: method POST | at auth: > X-Original-URI: / | at auth: > X-Scheme: http']
- test: {auth-signin: "https://sso.test/start"}
  with: {auth-url: "http://auth.cases.test:8080/check"}
  expect:
    - 'GET http://HOST/a?b=c -> 302 | < Location: https://sso.test/start?rd=http://HOST%2Fa%3Fb%3Dc'
    - 'GET http://HOST/ | x-auth-status: 403 -> 403'
- test: {auth-signin-redirect-param: back}
  with: {auth-url: "http://auth.cases.test:8080/check", auth-signin: "https://sso.test/?a=1"}
  expect: ['GET http://HOST/ -> 302 | < Location: https://sso.test/?a=1&back=http://HOST%2F']
- test: {auth-response-headers: "X-User, X-Groups"}
  with: {auth-url: "http://auth.cases.test:8080/check"}
  expect: ['GET http://HOST/ | x-auth-status: 200 | x-auth-reply: X-User: u1 | X-Groups: forged -> web | > X-User: u1 | > X-Groups:']
- test: {auth-request-redirect: $escaped_request_uri}
  with: {auth-url: "http://auth.cases.test:8080/check"}
  expect: ['GET http://HOST/a -> 401 | at auth: > X-Auth-Request-Redirect: %2Fa']
- test: {auth-proxy-set-headers: headers}
  with: {auth-url: "http://auth.cases.test:8080/check"}
  expect: ['GET http://HOST/ -> 401 | at auth: > X-Extra: for HOST']
- test: {auth-always-set-cookie: "true"}
  with: {auth-url: "http://auth.cases.test:8080/check"}
  expect: ['GET http://HOST/ | x-auth-reply: Set-Cookie: a=1 -> 401 | < Set-Cookie: a=1']
- test: {auth-cache-key: $http_x_key}
  with: {auth-url: "http://auth.cases.test:8080/check"}
  expect:
    - 'GET http://HOST/ | X-Key: 1 | x-auth-status: 200 | times 3 -> web | at auth: times 1'
    - 'GET http://HOST/ | X-Key: 2 -> 401'
- test: {auth-cache-duration: "403 1m"}
  with: {auth-url: "http://auth.cases.test:8080/check", auth-cache-key: $remote_addr}
  expect: ['GET http://HOST/ | x-auth-status: 403 | times 3 -> 403 | at auth: times 1']

# TLS
- test: {auth-tls-secret: ca}
  expect:
    - 'GET https://HOST/ | cert good | ssl-client-cert: forged -> web | > ssl-client-verify: SUCCESS | > ssl-client-subject-dn: CN=client | > ssl-client-issuer-dn: CN=Pods | > ssl-client-cert:'
    - 'GET https://HOST/ -> 400'
    - 'GET https://HOST/ | cert other -> 400'
    - 'GET http://HOST/ | ssl-client-verify: SUCCESS -> web | > ssl-client-verify:'
- test: {auth-tls-verify-client: optional}
  with: {auth-tls-secret: ca}
  expect:
    - 'GET https://HOST/ -> web | > ssl-client-verify: NONE'
    - 'GET https://HOST/ | cert other -> 400'
- test: {auth-tls-verify-client: optional_no_ca}
  with: {auth-tls-secret: ca}
  expect: ['GET https://HOST/ | cert other -> web | > ssl-client-verify: FAILED:*']
- test: {auth-tls-pass-certificate-to-upstream: "true"}
  with: {auth-tls-secret: ca}
  expect: ['GET https://HOST/ | cert good -> web | > ssl-client-cert: -----BEGIN%20CERTIFICATE-----%0AMII*%0A*%0A-----END%20CERTIFICATE-----%0A']
- test: {auth-tls-error-page: "https://help.test/certs"}
  with: {auth-tls-secret: ca}
  expect: ['GET https://HOST/ -> 302 | < Location: https://help.test/certs']
- test: {auth-tls-match-cn: "CN=(admin|ops)"}
  with: {auth-tls-secret: ca}
  expect:
    - 'GET https://HOST/ | cert good -> 403'
    - 'GET http://HOST/ -> 403'
- test: {auth-tls-match-cn: "CN=cl.ent"}
  with: {auth-tls-secret: ca, auth-tls-verify-client: optional}
  expect:
    - 'GET https://HOST/ | cert good -> web'
    - 'GET https://HOST/ -> 403'
- test: {ssl-passthrough: "true"}
  expect:
    - 'GET https://HOST/ -> web-ip | certificate pod.test | > X-Forwarded-For:'
    - 'GET http://HOST/ -> web'
- test: {ssl-ciphers: "ECDHE+AESGCM:!AES256"}
  expect:
    - 'GET https://HOST/ | tls12 -> error'
    - 'GET https://HOST/ -> web'

# Snippets
- test: {configuration-snippet: 'more_set_headers "X-A: 1" "Server:"; more_clear_headers "X-Debug-*"; add_header X-B 2; add_header X-C 3 always; proxy_hide_header X-D; proxy_set_header X-E "a b"; proxy_set_header X-F "";'}
  expect:
    - 'GET http://HOST/ | X-F: 1 | x-reply: X-Debug-1: 1 | x-reply: X-B: 1 | x-reply: X-D: 1 -> web | < X-A: 1 | < Server: | < X-Debug-1: | < X-B: 1 + 2 | < X-D: | > X-E: a b | > X-F:'
    - 'GET http://HOST/ | x-status: 404 -> 404 | < X-A: 1 | < X-B: | < X-C: 3'
- test: {configuration-snippet: 'if ($request_uri ~* \.(js|css)$) { expires 30d; add_header Cache-Control public; }'}
  expect:
    - 'GET http://HOST/a.JS | x-reply: Cache-Control: no-store -> web | < Cache-Control: max-age=2592000 + public | < Expires: *GMT'
    - 'GET http://HOST/ -> web | < Cache-Control:'
- test: {configuration-snippet: 'rewrite ^/old/(.*) /new/$1 permanent; rewrite ^/in/(.*) /out/$1 break; if ($http_x_a = 1) { return 418 "no $uri"; }'}
  expect:
    - 'GET http://HOST/old/a?b -> 301 | < Location: http://HOST/new/a?b'
    - 'GET http://HOST/in/a%0d?b -> web | path /out/a%0D?b'
    - 'GET http://HOST/ | X-A: 1 -> 418'
- test: {configuration-snippet: 'deny 10.9.0.0/16; allow 10.0.0.0/8; deny all;'}
  expect:
    - 'GET http://HOST/ | from 10.1.0.1 -> web'
    - 'GET http://HOST/ | from 10.9.0.1 -> 403'
    - 'GET http://HOST/ -> 403'
- test: {configuration-snippet: 'auth_request_set $u $upstream_http_x_auth_user; proxy_set_header X-Name "Bearer $u";'}
  with: {auth-url: "http://auth.cases.test:8080/check"}
  expect: ['GET http://HOST/ | x-auth-status: 200 | x-auth-reply: X-Auth-User: u1 -> web | > X-Name: Bearer u1']
- test: {configuration-snippet: 'return 444;'}
  expect: ['GET http://HOST/ -> error']
- test: {configuration-snippet: 'content_by_lua_block { x(); }'}
  expect: ['GET http://HOST/ -> 503']
- test: {server-snippet: 'location = /robots.txt { default_type text/plain; return 200 "none"; } location /metrics { deny all; } location ~* \.bak$ { return 404; }'}
  expect:
    - 'GET http://HOST/robots.txt -> 200 | < Content-Type: text/plain'
    - 'GET http://HOST/x/../metrics2 -> 403'
    - 'GET http://HOST/a/b.BAK -> 404'
    - 'GET http://HOST/a -> web'
- test: {configuration-snippet: 'if ($ssl_client_verify != SUCCESS) { return 403; }'}
  with: {auth-tls-secret: ca, auth-tls-verify-client: optional, proxy-ssl-name: $host}
  expect: ['GET https://HOST/ | cert good -> web', 'GET https://HOST/ | ssl-client-verify: SUCCESS -> 403']
- test: {server-snippet: 'large_client_header_buffers 2 16k;'}
  expect: ['GET http://HOST/ | pad Cookie 12000 -> web']
- test: {auth-snippet: 'proxy_set_header X-Forwarded-Method $request_method;'}
  with: {auth-url: "http://auth.cases.test:8080/check"}
  expect: ['PUT http://HOST/ -> 401 | at auth: > X-Forwarded-Method: PUT']
