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
- test: {mirror-target: "http://mirror.WORLD:8080$request_uri"}
  expect:
    - 'POST http://HOST/a?b | body 100 -> web | at mirror: path /a?b | at mirror: body 100 | at mirror: > Host: mirror.WORLD'
    - 'POST http://HOST/ | streamed 200000 -> web | at mirror: body 200000'
- test: {mirror-host: copy.test}
  with: {mirror-target: "http://mirror.WORLD:8080/"}
  expect: ['GET http://HOST/ -> web | at mirror: > Host: copy.test']
- test: {mirror-request-body: "off"}
  with: {mirror-target: "http://mirror.WORLD:8080/"}
  expect: ['POST http://HOST/ | body 100 -> web | body 100 | at mirror: body 0']
