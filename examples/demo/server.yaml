# The server of `make demo`. It runs probes.epl on what its agents send, and has them carry out operations.
extensions:
  file_storage: {directory: "${env:DEMO_STATE}", fsync: true}
  bearertokenauth: {token: "${env:DEMO_TOKEN}"}
  probe_platform:
    node: server
    listen: {endpoint: "${env:DEMO_OPAMP}", token: "${env:DEMO_TOKEN}"}
  console: {endpoint: "${env:REFLEX_CONSOLE}", token: "${env:REFLEX_TOKEN}"}

receivers:
  otlp: {protocols: {http: {endpoint: "${env:DEMO_OTLP}", auth: {authenticator: bearertokenauth}}}}

processors:
  cep: {rules: [examples/demo/probes.epl]}

exporters:
  operation:
  log:
  sql: {dsn: "${env:DEMO_STATE}/reflex.db"}

service:
  extensions: [file_storage, bearertokenauth, probe_platform, console]
  pipelines:
    logs: {receivers: [otlp], processors: [cep], exporters: [operation, log, sql]}
  telemetry:
    logs: {level: error}
    metrics: {level: none}
