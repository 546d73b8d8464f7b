# Over HTTP, the old controller answers 200 and the new one 404. Neither speaks TLS.
routes: 3
requests: 18
differences:
- {ingress: default/blog, method: GET, url: 'http://blog.test/', what: status, old: '200', new: '404'}
- {ingress: default/blog, method: HEAD, url: 'http://blog.test/', what: status, old: '200', new: '404'}
- {ingress: default/blog, method: OPTIONS, url: 'http://blog.test/', what: status, old: '200', new: '404'}
- {ingress: default/shop, method: GET, url: 'http://shop.test/', what: status, old: '200', new: '404'}
- {ingress: default/shop, method: HEAD, url: 'http://shop.test/', what: status, old: '200', new: '404'}
- {ingress: default/shop, method: OPTIONS, url: 'http://shop.test/', what: status, old: '200', new: '404'}
- {ingress: default/shop, method: GET, url: 'http://shop.test/cart', what: status, old: '200', new: '404'}
- {ingress: default/shop, method: HEAD, url: 'http://shop.test/cart', what: status, old: '200', new: '404'}
- {ingress: default/shop, method: OPTIONS, url: 'http://shop.test/cart', what: status, old: '200', new: '404'}
not_compared: ['*']
