# Reflex watches this machine and its jobs, takes OTLP on loopback, and prints what the rules find.
# Edits to the rules apply as you save. After an edit here, restart the collector.
extensions:
  file_storage: {directory: "${env:REFLEX_STATE:-state}", create_directory: true, fsync: true}
  probe_platform: # no rule may change anything; examples/jobs.yaml lets them cancel jobs
  console: {token: "${env:REFLEX_TOKEN:-}"} # localhost:8420; without a token it makes and prints one

receivers:
  host_probe:
  job_probe:
  otlp:
    protocols:
      grpc: {endpoint: "localhost:4317"}
      http: {endpoint: "localhost:4318"}
  # To follow log files, add file_log to the logs pipeline too.
  # file_log:
  #   include: [/var/log/*.log]
  #   storage: file_storage
  #   retry_on_failure: {enabled: true, max_elapsed_time: 0}

connectors:
  events: # metrics and spans, as events

processors:
  cep:
    rules: ["${env:REFLEX_RULES:-rules}"]

exporters:
  log: {path: "${env:REFLEX_MATCHES:-}"} # standard output, without a path
  # To page someone, add this to the logs pipeline too, and @Action(to='webhook/oncall') to a rule.
  # webhook/oncall: {endpoint: "${env:SLACK_URL}", format: slack}

service:
  extensions: [file_storage, probe_platform, console]
  pipelines:
    metrics: {receivers: [otlp], exporters: [events]}
    traces: {receivers: [otlp], exporters: [events]}
    logs:
      receivers: [host_probe, job_probe, otlp, events]
      processors: [cep]
      exporters: [log]
  telemetry:
    logs: {disable_caller: true, disable_stacktrace: true, disable_zap_resource: true}
