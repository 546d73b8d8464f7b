# Bodies, headers and timeouts
- test: {proxy-body-size: 2k}
  expect:
    - 'POST http://HOST/ | body 2048 -> web'
    - 'POST http://HOST/ | body 2049 -> 413'
    - 'POST http://HOST/ | streamed 2049 -> 413'
- test: {proxy-body-size: 3MB}
  with: {enable-cors: "true"}
  expect:
    - 'POST http://HOST/ | body 3145728 -> web'
    - 'POST http://HOST/ | Content-Length: 3145729 -> 413'
- test: {proxy-request-buffering: "off"}
  expect: ['POST http://HOST/ | streamed 1000 -> web | body 1000 | > Transfer-Encoding: chunked']
- test: {proxy-connect-timeout: 100ms}
  service: deaf
  expect: ['GET http://HOST/ -> 504 | faster than 12']
- test: {proxy-read-timeout: 1s}
  expect: ['GET http://HOST/ | x-delay: 4000 -> 504']
- test: {proxy-send-timeout: "30"}
  with: {proxy-read-timeout: "1"}
  expect: ['GET http://HOST/ | x-delay: 4000 -> web']
- test: {limit-rate: "4"}
  expect: ['GET http://HOST/ | x-pad: 20000 -> web | slower than 3']
- test: {limit-rate-after: "100"}
  # At this rate the response would take 15 s.
  with: {limit-rate: "6"}
  expect: ['GET http://HOST/ | x-pad: 90000 -> web | faster than 12']
