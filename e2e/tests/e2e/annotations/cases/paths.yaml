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
    - 'GET http://x.y.z.any.HOST/ -> 403'
- test: {rewrite-target: /$rest}
  path: "/n/(?<rest>.*)"
  with: {use-regex: "true"}
  expect: ['GET http://HOST/n/a -> web | path /a']
