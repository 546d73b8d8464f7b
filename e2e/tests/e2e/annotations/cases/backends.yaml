# Backends
- test: {backend-protocol: HTTPS}
  expect: ['GET http://HOST/ -> web | > :tls: * | > :sni:']
- test: {backend-protocol: GRPC}
  # Without the annotation a gRPC call hangs, so the control needs an earlier line that gets an answer.
  expect:
    - 'GET https://HOST/ -> web | > :tls: | at web: version HTTP/2.0'
    - 'GRPC https://HOST/ -> 3 messages'
- test: {backend-protocol: grpcs}
  expect:
    - 'GET https://HOST/ -> web | > :tls: *'
    - 'GRPC https://HOST/ -> 3 messages'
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
  expect: ['GET http://HOST/a -> 503 | pod errors | path /a | > X-Code: 503']
- test: {custom-http-errors: "403,404"}
  with: {default-backend: errors, denylist-source-range: 10.9.0.0/16}
  expect:
    - 'GET http://HOST/a?b | x-status: 404 | Accept: text/x -> 404 | pod errors | path /?b | > X-Code: 404 | > X-Format: text/x | > X-Original-URI: /a?b | > X-Ingress-Name: HOST | > X-Service-Name: web'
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
