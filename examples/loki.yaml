# Reflex in a collector that feeds Loki 3. The lines marked + are what Reflex adds. Log lines go on
# unchanged, and matches join them: {service_name=~".+"} | reflex_rule="trouble"
extensions:
  file_storage: {directory: ./state, create_directory: true, fsync: true}

receivers:
  file_log:
    include: ["${env:REFLEX_LOG:-/var/log/*.log}"]
    storage: file_storage
    retry_on_failure: {enabled: true, max_elapsed_time: 0}

processors:
  cep: {rules: [examples/starter.epl]} # +

exporters:
  otlp_http/loki:
    endpoint: ${env:LOKI_URL:-http://localhost:3100}/otlp
    sending_queue: {storage: file_storage, num_consumers: 1}
    retry_on_failure: {max_elapsed_time: 0}

service:
  extensions: [file_storage]
  pipelines:
    logs: {receivers: [file_log], processors: [cep], exporters: [otlp_http/loki]} # + cep
