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
- test: {cors-allow-origin: a.test}
  with: {enable-cors: "true"}
  expect: ['GET http://HOST/ | Origin: https://a.test -> web | < Access-Control-Allow-Origin:']
