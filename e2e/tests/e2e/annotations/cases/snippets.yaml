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
- test: {configuration-snippet: 'rewrite ^/old/(?<rest>.*) /new/$rest last; limit_except GET PUT { deny all; }'}
  expect: ['GET http://HOST/old/a?b -> web | path /new/a?b', 'DELETE http://HOST/ -> 403']
- test: {configuration-snippet: 'if ($arg_a) { return 200 ""; } return 299 "x";'}
  expect: ['GET http://HOST/?a=1 -> 200 | < Content-Length: 0', 'GET http://HOST/a.txt -> 299 | text x | < Content-Type: text/plain']
- test: {configuration-snippet: "more_set_headers -s '404 500' 'X-A: 1'; more_set_headers -t text/a 'X-B: $status'; add_header X-Pod $upstream_addr;"}
  expect:
    - 'GET http://HOST/ | x-status: 404 -> 404 | < X-A: 1 | < X-B:'
    - 'GET http://HOST/ | x-reply: Content-Type: text/a -> web | < X-A: | < X-B: 200 | < X-Pod: 10.244.*:8080'
- test: {configuration-snippet: 'proxy_cookie_flags ~ secure samesite=none nohttponly; proxy_cookie_path ~^/in(.*) /out$1; proxy_redirect http://in/ https://$host/;'}
  expect: ['GET http://HOST/ | x-reply: Set-Cookie: a=1; Path=/in/x; HttpOnly | x-reply: Location: http://in/a -> web | < Set-Cookie: a=1; Path=/out/x; Secure; SameSite=None | < Location: https://HOST/a']
- test: {configuration-snippet: 'sub_filter NEEDLE $host; sub_filter_types *;'}
  expect: ['GET http://HOST/ | X-A: a-needle-b | x-pad: 200000 -> web | > X-A: a-HOST-b']
- test: {configuration-snippet: 'proxy_ssl_server_name on; proxy_ssl_name origin.test;'}
  with: {backend-protocol: HTTPS}
  expect: ['GET http://HOST/ -> web | > :sni: origin.test']
- test: {configuration-snippet: 'proxy_ssl_server_name on; proxy_ssl_name $host;'}
  with: {backend-protocol: HTTPS}
  expect: ['GET http://HOST:81/ -> web | > :sni: HOST']
- test: {configuration-snippet: 'proxy_set_header X-Cert $ssl_client_escaped_cert; proxy_set_header X-Of "$ssl_protocol $ssl_server_name $ssl_client_i_dn $server_protocol";'}
  with: {auth-tls-secret: ca}
  expect: ['GET https://HOST/ | cert good -> web | > X-Cert: -----BEGIN%20CERTIFICATE-----%0AMII* | > X-Of: TLSv1.3 HOST CN=Pods HTTP/1.1']
- test: {configuration-snippet: 'proxy_set_header X-Sent "[$http_x_real_ip$http_x_request_id]";'}
  expect: ['GET http://HOST/ -> web | > X-Sent: []', 'GET http://HOST/ | X-Real-IP: a -> web | > X-Sent: [a] | > X-Real-IP: 192.0.2.10']
- test: {configuration-snippet: 'more_set_input_headers "X-Tenant: t1"; more_clear_input_headers "X-Internal-*" X-Real-IP; auth_request_set $u $upstream_http_x_u; add_header X-Who "is $u";'}
  with: {auth-url: "http://auth.WORLD:8080/check"}
  expect: ['GET http://HOST/ | x-auth-status: 200 | x-auth-reply: X-U: u1 | X-Tenant: forged | X-Internal-A: 1 -> web | at auth: > X-Tenant: t1 | at auth: > X-Internal-A: | > X-Internal-A: | > X-Real-IP: 192.0.2.10 | < X-Who: is u1']
- test: {auth-snippet: 'if ($request_method = OPTIONS) { return 200; } auth_request_set $tries $upstream_http_x_tries;'}
  with: {auth-url: "http://auth.WORLD:8080/check", auth-signin: "https://sso.test/?rd=x&tries=$tries"}
  expect:
    - 'OPTIONS http://HOST/ -> web | at auth: times 0'
    - 'GET http://HOST/ | x-auth-reply: X-Tries: 2 -> 302 | < Location: https://sso.test/?rd=x&tries=2'
