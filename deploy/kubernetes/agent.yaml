# An agent on each node. It sends the node's figures, heartbeats and pod logs to the gateway, in order,
# however long that is away. See docs/install.md.
apiVersion: v1
kind: ConfigMap
metadata: {name: reflex-agent}
data:
  config.yaml: |
    extensions:
      file_storage: {directory: /var/lib/reflex/state, create_directory: true, fsync: true}
      bearertokenauth: {token: "${env:INGEST_TOKEN}"}
      health_check: {endpoint: "[${env:POD_IP}]:13133"}
      probe_platform: {node: "${env:NODE_NAME}"}
    receivers:
      host_probe: {root_path: /hostfs}
      file_log:
        include: [/var/log/pods/*/*/*.log]
        exclude: [/var/log/pods/*/reflex/*.log] # or a printed match could make its rule fire again
        include_file_path: true
        operators: [{type: container}]
        storage: file_storage
        retry_on_failure: {enabled: true, max_elapsed_time: 0}
    processors:
      resource:
        attributes:
          - {key: host.name, value: "${env:NODE_NAME}", action: insert}
    exporters:
      otlp_http:
        endpoint: ${env:REFLEX_SERVER}
        auth: {authenticator: bearertokenauth}
        sending_queue: {storage: file_storage, num_consumers: 1, block_on_overflow: true}
        retry_on_failure: {max_elapsed_time: 0}
    service:
      extensions: [file_storage, bearertokenauth, health_check, probe_platform]
      pipelines:
        logs: {receivers: [host_probe, file_log], processors: [resource], exporters: [otlp_http]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: reflex-agent}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: reflex-agent}
  template:
    metadata:
      labels: {app.kubernetes.io/name: reflex-agent}
    spec:
      automountServiceAccountToken: false
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{operator: Exists}]
      containers:
        - name: reflex
          image: reflex:0.1.0
          env:
            - {name: REFLEX_SERVER, value: "http://reflex-gateway:4318"}
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: INGEST_TOKEN, valueFrom: {secretKeyRef: {name: reflex, key: ingest-token}}}
          ports:
            - {name: health, containerPort: 13133}
          readinessProbe: {httpGet: {port: health}}
          livenessProbe: {httpGet: {port: health}, timeoutSeconds: 5, failureThreshold: 6}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            runAsUser: 0 # pod logs belong to root
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: config, mountPath: /etc/reflex, readOnly: true}
            - {name: state, mountPath: /var/lib/reflex}
            - {name: pod-logs, mountPath: /var/log/pods, readOnly: true}
            - {name: host, mountPath: /hostfs, readOnly: true, mountPropagation: HostToContainer}
      volumes:
        - {name: config, configMap: {name: reflex-agent}}
        - {name: state, hostPath: {path: /var/lib/reflex-agent, type: DirectoryOrCreate}}
        - {name: pod-logs, hostPath: {path: /var/log/pods}}
        - {name: host, hostPath: {path: /}}
