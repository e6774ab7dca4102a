# An application with rules of its own. It sends OTLP to localhost, and the sidecar passes its logs and
# the matches on to the gateway. The state lasts as long as the pod. Needs Kubernetes 1.29. See docs/install.md.
apiVersion: v1
kind: ConfigMap
metadata: {name: shop-reflex}
data:
  config.yaml: |
    extensions:
      file_storage: {directory: /var/lib/reflex/state, create_directory: true, fsync: true}
      bearertokenauth: {token: "${env:INGEST_TOKEN}"}
      health_check: {endpoint: "[${env:POD_IP}]:13133"}
    receivers:
      otlp:
        protocols:
          grpc: {endpoint: "localhost:4317"}
          http: {endpoint: "localhost:4318"}
    connectors:
      events:
    processors:
      cep: {rules: [/etc/reflex/*.epl]}
    exporters:
      nop:
      otlp_http:
        endpoint: ${env:REFLEX_SERVER}
        auth: {authenticator: bearertokenauth}
        sending_queue: {storage: file_storage, num_consumers: 1, block_on_overflow: true}
        retry_on_failure: {max_elapsed_time: 0}
    service:
      extensions: [file_storage, bearertokenauth, health_check]
      pipelines:
        metrics: {receivers: [otlp], exporters: [events]}
        traces: {receivers: [otlp], exporters: [events]}
        logs: {receivers: [otlp], processors: [cep], exporters: [otlp_http]}
        logs/events: {receivers: [events], processors: [cep], exporters: [nop]}
  rules.epl: |
    @Name('failing') @Alert @Severity('error') @Message('{operation} failed {failures} times within a minute')
    select name as operation, count(*) as failures from span(status = 'error')#time(1 min) group by name having count(*) >= 10;
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: shop}
  template:
    metadata:
      labels: {app.kubernetes.io/name: shop}
    spec:
      initContainers:
        - name: reflex
          image: reflex:0.1.0
          restartPolicy: Always # a sidecar: it starts before the application, and stops after it
          env:
            - {name: REFLEX_SERVER, value: "http://reflex-gateway:4318"}
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: INGEST_TOKEN, valueFrom: {secretKeyRef: {name: reflex, key: ingest-token}}}
          startupProbe: {httpGet: {port: 13133}, periodSeconds: 1, failureThreshold: 120}
          livenessProbe: {httpGet: {port: 13133}, timeoutSeconds: 5, failureThreshold: 6}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: reflex-config, mountPath: /etc/reflex, readOnly: true}
            - {name: reflex-state, mountPath: /var/lib/reflex}
      containers:
        - name: shop
          image: shop:1.0 # your application
          env:
            - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://localhost:4318"}
            - {name: OTEL_EXPORTER_OTLP_PROTOCOL, value: http/protobuf}
      volumes:
        - {name: reflex-config, configMap: {name: shop-reflex}}
        - {name: reflex-state, emptyDir: {}}
