# Reflex in a collector that feeds any OTLP backend. Logs, metrics and spans go on unchanged, rules see
# all three, and their matches reach the backend as log records. The lines marked + are what Reflex adds.
extensions:
  file_storage: {directory: ./state, create_directory: true, fsync: true}

receivers:
  otlp:
    protocols:
      grpc: {endpoint: "localhost:4317"}
      http: {endpoint: "localhost:4318"}

connectors:
  events: # +

processors:
  cep: {rules: [examples/rules/bad-deploy.epl]} # +

exporters:
  otlp_http:
    endpoint: ${env:BACKEND_URL} # such as https://otlp.example.com
    # Batch here, not with the batch processor, which acknowledges records before they are safe.
    sending_queue: {storage: file_storage, num_consumers: 1, batch: {}}
    retry_on_failure: {max_elapsed_time: 0}
  nop: # +

service:
  extensions: [file_storage]
  pipelines:
    logs: {receivers: [otlp], processors: [cep], exporters: [otlp_http]} # + cep
    metrics: {receivers: [otlp], exporters: [otlp_http, events]} # + events
    traces: {receivers: [otlp], exporters: [otlp_http, events]} # + events
    # A pipeline of their own keeps the events out of the backend's logs.
    logs/events: {receivers: [events], processors: [cep], exporters: [nop]} # +
