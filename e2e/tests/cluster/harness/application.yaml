# nginx, answering in the form that the test client reads, with its version for a name.
apiVersion: v1
kind: ConfigMap
metadata: {name: shop}
data:
  nginx.conf: |
    pid /tmp/nginx.pid;
    events {}
    http {
      access_log off;
      client_body_temp_path /tmp; proxy_temp_path /tmp; fastcgi_temp_path /tmp; uwsgi_temp_path /tmp; scgi_temp_path /tmp;
      include /tmp/version.conf;
      # Makes requests queue. So some are always open when a pod stops, and load leaves the node its processors.
      limit_req_zone $server_port zone=pace:1m rate=30r/s;
      server {
        listen 8080;
        # A `return` here would come before the limit.
        location / { limit_req zone=pace burst=1000; try_files /none @answer; }
        location @answer {
          return 200 '{"pod": "$version", "method": "$request_method", "target": "$uri", "headers": {"x-team": ["$http_x_team"]}, "body_bytes": 0}';
        }
      }
      # Plays cert-manager's solver.
      server {
        listen 8089;
        return 200 '{"pod": "solver", "method": "$request_method", "target": "$uri", "headers": {}, "body_bytes": 0}';
      }
    }
---
apiVersion: v1
kind: Service
metadata: {name: shop}
spec:
  selector: {app: shop}
  ports: [{name: http, port: 80, targetPort: 8080}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      securityContext: {runAsNonRoot: true, runAsUser: 65534, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: nginx
          image: APP_IMAGE
          imagePullPolicy: IfNotPresent
          env: [{name: VERSION, value: v1}]
          # A pod without a request gets next to no processor time on a busy node.
          resources: {requests: {cpu: 10m}}
          command:
            - sh
            - -c
            - |
              echo 'map $host $version { default $(VERSION); }' >/tmp/version.conf
              exec nginx -e stderr -c /config/nginx.conf -g 'daemon off;'
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1, failureThreshold: 10}
          # As any application must: SIGQUIT races the news that this pod is going.
          lifecycle: {preStop: {sleep: {seconds: 5}}}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: config, mountPath: /config}]
      volumes: [{name: config, configMap: {name: shop}}]
