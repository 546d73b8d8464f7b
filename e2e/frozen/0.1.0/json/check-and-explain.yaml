# Each run also has the arguments `-o json -f ../site.yaml -f manifests.yaml`.
- arguments: [check]
  exit_code: 1
  report:
    ingresses:
    - namespace: default
      name: blog
      verdict: works
      findings: []
    - namespace: default
      name: shop
      verdict: differs
      findings:
      - {verdict: differs, field: 'metadata.annotations[nginx.ingress.kubernetes.io/proxy-read-timeout]', reason: InvalidAnnotation,
        message: '*'}
    - namespace: other
      name: late
      verdict: refused
      findings:
      - {verdict: refused, field: 'spec.rules[0].http.paths[0]', reason: Conflict, message: '*'}
    config_maps:
    - namespace: edge
      name: ingress-nginx-controller
      verdict: differs
      findings:
      - {verdict: differs, field: 'data[use-geoip2]', reason: IgnoredSetting, message: '*'}
    values: null
    traps: []
    notes: []
    summary: {works: 1, differs: 1, refused: 1}
- arguments: [check, --values, '-']
  input: 'controller: {replicas: 3}'
  exit_code: 1
  report:
    values:
    - {verdict: refused, field: controller.replicas, reason: DoesNotCarryOver, message: '*'}
- arguments: [explain, 'https://shop.test/cart/1?a=b', --client-ip, 10.1.2.3, -X, POST, -H, 'A: b']
  exit_code: 0
  report:
    url: https://shop.test/cart/1?a=b
    status: null
    why: '*'
    location: null
    ingress: default/shop
    host: shop.test
    rule: prefix "/cart"
    lost:
    - {ingress: other/late, rule: prefix "/cart", why: '*'}
    certificate:
      secret: default/tls
      names: []
      expires: null
    policies:
    - {name: body size, effect: '*'}
    - {name: source ranges, effect: '*'}
    - {name: timeouts, effect: '*'}
    path: /cart/1?a=b
    backend: default/web:80
    endpoints: ['10.244.0.1:8080']
    problems: ['*']
- arguments: [explain, 'http://shop.test/cart']
  exit_code: 0
  report:
    url: http://shop.test/cart
    status: 308
    why: '*'
    location: https://shop.test/cart
    ingress: default/shop
    host: shop.test
    rule: prefix "/cart"
    lost:
    - {ingress: other/late, rule: prefix "/cart", why: '*'}
    certificate: null
    policies:
    - {name: body size, effect: '*'}
    path: null
    backend: null
    endpoints: null
    problems: ['*']
- arguments: [explain, 'https://nobody.test/']
  exit_code: 0
  report:
    url: https://nobody.test/
    status: 404
    why: '*'
    location: null
    ingress: null
    host: '*'
    rule: prefix "/"
    lost: []
    certificate:
      secret: null
      names: [ingress.local]
      expires: '4096-01-01T00:00:00Z'
    policies:
    - {name: body size, effect: '*'}
    path: null
    backend: null
    endpoints: null
    problems: []
