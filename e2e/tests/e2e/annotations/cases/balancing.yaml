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
