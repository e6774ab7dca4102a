# The collector of `make demo`. The log's stamps are old, so the rules run on the log's own time.
extensions:
  file_storage: {directory: "${env:DEMO_STATE}", fsync: true}

receivers:
  file_log:
    include: [examples/demo/*.log]
    start_at: beginning
    storage: file_storage
    retry_on_failure: {enabled: true, max_elapsed_time: 0}
    operators:
      - type: regex_parser
        regex: '^(?P<time>\S+) (?P<node>\S+) '
        timestamp: {parse_from: attributes.time, layout: "%Y-%m-%dT%H:%M:%SZ", location: UTC}

processors:
  cep:
    rules: [examples/demo/rules.epl]

exporters:
  log:

service:
  extensions: [file_storage]
  pipelines:
    logs:
      receivers: [file_log]
      processors: [cep]
      exporters: [log]
  telemetry:
    logs: {level: warn}
    metrics: {level: none}
