# An agent: it sends a machine's logs and its probes' events to server.yaml, in order, however long the server is away.
extensions:
  file_storage: {directory: ./state, create_directory: true, fsync: true}
  bearertokenauth: {token: "${env:INGEST_TOKEN}"}
  probe_platform:
    node: ${env:NODE_NAME}
    upstream:
      endpoint: ${env:REFLEX_UPSTREAM:-ws://localhost:4320} # such as wss://reflex.example.com:4320
      token: ${env:INGEST_TOKEN}
    allow: [job_probe.cancel] # all that the server may change here

receivers:
  host_probe:
  job_probe:
  dynamic_probe:
  file_log:
    include: [/var/log/*.log]
    storage: file_storage
    retry_on_failure: {enabled: true, max_elapsed_time: 0}

processors:
  resource:
    attributes:
      - {key: host.name, value: "${env:NODE_NAME}", action: insert}

exporters:
  otlp_http:
    endpoint: ${env:REFLEX_SERVER} # such as https://reflex.example.com:4318
    auth: {authenticator: bearertokenauth}
    timeout: 10s # so that a frozen member of a cluster is left in good time
    sending_queue: {storage: file_storage, num_consumers: 1, block_on_overflow: true}
    retry_on_failure: {max_elapsed_time: 0}

service:
  extensions: [file_storage, bearertokenauth, probe_platform]
  pipelines:
    logs:
      receivers: [host_probe, job_probe, dynamic_probe, file_log]
      processors: [resource]
      exporters: [otlp_http]
