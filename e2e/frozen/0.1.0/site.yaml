# What the Ingresses and ConfigMaps of annotations.yaml and config-map.yaml refer to.
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {clusterIP: 10.96.0.10, ports: [{name: http, port: 80}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: web, labels: {kubernetes.io/service-name: web}}
addressType: IPv4
ports: [{name: http, port: 8080}]
endpoints: [{addresses: [10.244.0.1]}]
---
apiVersion: v1
kind: Secret
metadata: {name: users}
stringData: {auth: "admin:$apr1$testsalt$cZb4SoLZVXLNrgMKOcnQW1"}
---
apiVersion: v1
kind: Secret
metadata: {name: user-map}
stringData: {admin: "{PLAIN}test-only"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: headers}
data: {X-Extra: "for $host"}
---
apiVersion: v1
kind: Secret
metadata: {name: ca}
stringData:
  ca.crt: |
    -----BEGIN CERTIFICATE-----
    MIIBdDCCARugAwIBAgIUK64/9b0YtN/kAG4n/JEsYm2BA1EwCgYIKoZIzj0EAwIw
    DzENMAsGA1UEAwwEVGVzdDAgFw0yNjEyMjUxOTEyNTVaGA8yODQ4MDUwOTE5MTI1
    NVowDzENMAsGA1UEAwwEVGVzdDBZMBMGByqGSM49AgEGCCqGSM49AwEHA0IABENa
    5nH3/WwrDihChBBBeK+2iBsBxshP1gBb/aERl27PbuNE8sMWnbX5pAEaHo+Dfe4X
    eN8z6sycMuvbXft6xqWjUzBRMB0GA1UdDgQWBBQdrR5BcglsV/+RpRCVkaWOr8rg
    lDAfBgNVHSMEGDAWgBQdrR5BcglsV/+RpRCVkaWOr8rglDAPBgNVHRMBAf8EBTAD
    AQH/MAoGCCqGSM49BAMCA0cAMEQCICEgEaJfuvh68r5eT43tbvWgDxskW4lvc+9d
    hB5cMS1zAiBX0BOe5bVg0iJbtviFN7L8uqLU1rjo2zgiG/gN3YrckQ==
    -----END CERTIFICATE-----
