extensions:
  file_storage: {directory: ./state, create_directory: true, fsync: true}

receivers:
  otlp: {protocols: {http: {endpoint: "localhost:4318"}}}

connectors:
  events:

processors:
  cep: {rules: [../rules/bad-deploy.epl]}

exporters:
  log:

service:
  extensions: [file_storage]
  pipelines:
    metrics: {receivers: [otlp], exporters: [events]}
    traces: {receivers: [otlp], exporters: [events]}
    logs: {receivers: [otlp, events], processors: [cep], exporters: [log]}
