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
  with: {auth-url: "http://auth.WORLD:8080/check", auth-response-headers: X-User, whitelist-source-range: 10.0.0.0/8}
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
