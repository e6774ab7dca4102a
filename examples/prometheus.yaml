# Reflex in a collector whose metrics Prometheus scrapes. The lines marked + are what Reflex adds. Rules read the
# same data points, and alert through Alertmanager. Scrape localhost:8888 too, for deploy/grafana/reflex.json.
extensions:
  file_storage: {directory: ./state, create_directory: true, fsync: true} # +

receivers:
  otlp:
    protocols:
      http: {endpoint: "localhost:4318"}

connectors:
  events: # +

processors:
  cep: {rules: [examples/prometheus.epl]} # +

exporters:
  prometheus: {endpoint: "localhost:8889"}
  webhook/alertmanager: {endpoint: "${env:ALERTMANAGER_URL:-http://localhost:9093}", format: alertmanager} # +

service:
  extensions: [file_storage]
  pipelines:
    metrics: {receivers: [otlp], exporters: [prometheus, events]} # + events
    logs: {receivers: [events], processors: [cep], exporters: [webhook/alertmanager]} # +
