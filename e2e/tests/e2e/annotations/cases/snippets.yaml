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
  with: {auth-url: "http://auth.WORLD:8080/check"}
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
  with: {auth-url: "http://auth.WORLD:8080/check"}
  expect: ['PUT http://HOST/ -> 401 | at auth: > X-Forwarded-Method: PUT']
