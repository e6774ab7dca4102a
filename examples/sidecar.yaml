# A sidecar: it runs rules on what one application sends over loopback, and passes that and the matches on to a server.
extensions:
  file_storage: {directory: ./state, create_directory: true, fsync: true}
  bearertokenauth: {token: "${env:INGEST_TOKEN}"}

receivers:
  otlp:
    protocols:
      grpc: {endpoint: "localhost:4317"}
      http: {endpoint: "localhost:4318"}

processors:
  cep:
    rules: [examples/rules/request-without-reply.epl]
    min_delay: 200ms # its only sender is beside it

exporters:
  log:
  otlp_http:
    endpoint: ${env:REFLEX_SERVER} # such as https://reflex.example.com:4318
    auth: {authenticator: bearertokenauth}
    sending_queue: {storage: file_storage, num_consumers: 1, block_on_overflow: true}
    retry_on_failure: {max_elapsed_time: 0}

service:
  extensions: [file_storage, bearertokenauth]
  pipelines:
    logs: {receivers: [otlp], processors: [cep], exporters: [log, otlp_http]}
