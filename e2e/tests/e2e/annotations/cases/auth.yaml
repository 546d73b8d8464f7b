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
- test: {auth-url: "http://auth.WORLD:8080/check"}
  expect:
    - 'POST http://HOST/a?b | body 9 | x-auth-status: 202 | Cookie: s=1 | X-Original-URL: forged -> web | body 9 | at auth: method GET | at auth: body 0 | at auth: path /check | at auth: > Host: auth.WORLD | at auth: > Cookie: s=1 | at auth: > X-Original-URL: http://HOST/a?b | at auth: > X-Original-Method: POST | at auth: > X-Real-IP: 192.0.2.10'
    - 'GET http://HOST/ | x-auth-reply: WWW-Authenticate: Bearer -> 401 | < WWW-Authenticate: Bearer | at web: times 0'
    - 'GET http://HOST/ | x-auth-status: 403 -> 403'
    - 'GET http://HOST/ | x-auth-status: 302 -> 500'
    - 'GET http://HOST/ | x-auth-hang-up: 1 -> 500'
- test: {auth-method: post}
  with: {auth-url: "http://auth.WORLD:8080/check"}
  expect: ['GET http://HOST/ -> 401 | at auth: method POST | at auth: > X-Original-URI: / | at auth: > X-Scheme: http']
- test: {auth-signin: "https://sso.test/start"}
  with: {auth-url: "http://auth.WORLD:8080/check"}
  expect:
    - 'GET http://HOST/a?b=c -> 302 | < Location: https://sso.test/start?rd=http://HOST%2Fa%3Fb%3Dc'
    - 'GET http://HOST/ | x-auth-status: 403 -> 403'
- test: {auth-signin-redirect-param: back}
  with: {auth-url: "http://auth.WORLD:8080/check", auth-signin: "https://sso.test/?a=1"}
  expect: ['GET http://HOST/ -> 302 | < Location: https://sso.test/?a=1&back=http://HOST%2F']
- test: {auth-response-headers: "X-User, X-Groups"}
  with: {auth-url: "http://auth.WORLD:8080/check"}
  expect: ['GET http://HOST/ | x-auth-status: 200 | x-auth-reply: X-User: u1 | X-Groups: forged -> web | > X-User: u1 | > X-Groups:']
- test: {auth-request-redirect: $escaped_request_uri}
  with: {auth-url: "http://auth.WORLD:8080/check"}
  expect: ['GET http://HOST/a -> 401 | at auth: > X-Auth-Request-Redirect: %2Fa']
- test: {auth-proxy-set-headers: headers}
  with: {auth-url: "http://auth.WORLD:8080/check"}
  expect: ['GET http://HOST/ -> 401 | at auth: > X-Extra: for HOST']
- test: {auth-always-set-cookie: "true"}
  with: {auth-url: "http://auth.WORLD:8080/check"}
  expect: ['GET http://HOST/ | x-auth-reply: Set-Cookie: a=1 -> 401 | < Set-Cookie: a=1']
- test: {auth-cache-key: $http_x_key}
  with: {auth-url: "http://auth.WORLD:8080/check"}
  expect:
    - 'GET http://HOST/ | X-Key: 1 | x-auth-status: 200 | times 3 -> web | at auth: times 1'
    - 'GET http://HOST/ | X-Key: 2 -> 401'
    - 'GET http://HOST/ | X-Key: 3 | x-auth-status: 200 | x-auth-reply: Cache-Control: no-store | times 3 -> web | at auth: times 3'
- test: {auth-cache-duration: "403 1m"}
  with: {auth-url: "http://auth.WORLD:8080/check", auth-cache-key: $remote_addr}
  expect: ['GET http://HOST/ | x-auth-status: 403 | times 3 -> 403 | at auth: times 1']
- test: {auth-signin: /start}
  with: {auth-url: "http://auth.WORLD:8080/check", auth-type: basic, auth-secret: users}
  expect: ['GET http://HOST/ -> 302 | < Location: http://HOST/start?rd=http://HOST%2F']
- test: {auth-signin: "https://sso.test/"}
  with: {auth-url: "http://auth.WORLD:8080/check", custom-http-errors: "503"}
  expect: ['GET http://HOST/ | x-auth-status: 200 | x-status: 401 -> 302 | < Location: https://sso.test/?rd=*']
