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
