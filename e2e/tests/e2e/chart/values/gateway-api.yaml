controller:
  networkPolicy: {enabled: true}
gatewayAPI:
  enabled: "true"
  className: edge
  sharedClassName: edge-shared
  ports: 21000-21501
  proxyProtocol: true
  service:
    type: NodePort
    annotations: {lb.example/zones: "a,b", lb.example/internal: true}
    allowedAnnotations: [dns.example/, lb.example/size]
    allowedLabels: [team]
    maxPerNamespace: 0
  infrastructureServices: true
