# One collector that runs the rules for the whole cluster, on what agents and sidecars send. See docs/install.md.
apiVersion: v1
kind: ConfigMap
metadata: {name: reflex-gateway}
data:
  config.yaml: |
    extensions:
      file_storage: {directory: /var/lib/reflex/state, create_directory: true, fsync: true}
      bearertokenauth: {token: "${env:INGEST_TOKEN}"}
      health_check: {endpoint: "[${env:POD_IP}]:13133"}
      probe_platform: {node: gateway}
      phi_accrual:
      console: {token: "${env:REFLEX_TOKEN}"} # kubectl port-forward reflex-gateway-0 8420
    receivers:
      otlp:
        protocols:
          grpc: {endpoint: "[${env:POD_IP}]:4317", auth: {authenticator: bearertokenauth}}
          http: {endpoint: "[${env:POD_IP}]:4318", auth: {authenticator: bearertokenauth}}
    connectors:
      events:
    processors:
      cep: {rules: [/etc/reflex/*.epl]}
    exporters:
      log:
    service:
      extensions: [file_storage, bearertokenauth, health_check, probe_platform, phi_accrual, console]
      pipelines:
        metrics: {receivers: [otlp], exporters: [events]}
        traces: {receivers: [otlp], exporters: [events]}
        logs: {receivers: [otlp, events], processors: [cep], exporters: [log]}
      telemetry:
        metrics:
          readers:
            - pull: {exporter: {prometheus: {host: "${env:POD_IP}", port: 8888, without_scope_info: true, without_type_suffix: true, without_units: true}}}
  rules.epl: |
    @Name('node_silent') @Severity('error') @Message('{source} has stopped sending heartbeats')
    select source, phi from peer.suspect(level = 'high');

    @Match('body regexp "(?is).*(panic|fatal|exception).*"')
    create schema Crash(k8s.namespace.name string, k8s.pod.name string);

    @Name('pod_trouble') @Alert @Severity('warn') @Message('{pod} in {namespace} keeps failing')
    select k8s.namespace.name as namespace, k8s.pod.name as pod, count(*) as lines
    from Crash#time(5 min) group by k8s.namespace.name, k8s.pod.name having count(*) >= 5;
---
apiVersion: v1
kind: Service
metadata: {name: reflex-gateway}
spec:
  selector: {app.kubernetes.io/name: reflex-gateway}
  ports:
    - {name: otlp-grpc, port: 4317, appProtocol: grpc}
    - {name: otlp-http, port: 4318}
    - {name: metrics, port: 8888}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: reflex-gateway}
spec:
  serviceName: reflex-gateway
  replicas: 1 # a rule must see all of its events; more replicas need the processor's `cluster` setting
  selector:
    matchLabels: {app.kubernetes.io/name: reflex-gateway}
  template:
    metadata:
      labels: {app.kubernetes.io/name: reflex-gateway}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: reflex
          image: reflex:0.1.0
          env:
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: INGEST_TOKEN, valueFrom: {secretKeyRef: {name: reflex, key: ingest-token}}}
            - {name: REFLEX_TOKEN, valueFrom: {secretKeyRef: {name: reflex, key: console-token}}}
          ports:
            - {name: otlp-grpc, containerPort: 4317}
            - {name: otlp-http, containerPort: 4318}
            - {name: metrics, containerPort: 8888}
            - {name: health, containerPort: 13133}
          startupProbe: {httpGet: {port: health}, periodSeconds: 3, failureThreshold: 300} # recovering a large state takes a while
          readinessProbe: {httpGet: {port: health}}
          livenessProbe: {httpGet: {port: health}, timeoutSeconds: 5, failureThreshold: 6}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/reflex, readOnly: true}
            - {name: state, mountPath: /var/lib/reflex}
      volumes:
        - {name: config, configMap: {name: reflex-gateway}}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
