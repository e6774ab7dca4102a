# What `make run` starts: it watches this machine and its jobs, follows log files, takes OTLP on loopback,
# and prints what the rules find.
#   make run LOG='/var/log/nginx/*.log' RULES=my.epl
extensions:
  file_storage: {directory: ./state, create_directory: true, fsync: true}
  probe_platform: # it allows no changes, since the otlp receiver takes events from anyone on this machine
  console: {token: "${env:REFLEX_TOKEN:-}", login_link: true}

receivers:
  host_probe:
  job_probe:
  file_log:
    include: ["${env:REFLEX_LOG:-/var/log/*.log}"]
    # Old lines would all seem to happen now. `reflex replay` runs rules over them, on their own time.
    start_at: end
    storage: file_storage
    retry_on_failure: {enabled: true, max_elapsed_time: 0}
  otlp:
    protocols:
      http: {endpoint: "localhost:4318"}

processors:
  cep:
    rules: ["${env:REFLEX_RULES:-examples/starter.epl}", examples/host.epl]

exporters:
  log:
  sql: {dsn: state/reflex.db}

service:
  extensions: [file_storage, probe_platform, console]
  pipelines:
    logs:
      receivers: [host_probe, job_probe, file_log, otlp]
      processors: [cep]
      exporters: [log, sql]
  telemetry:
    logs: {disable_caller: true, disable_stacktrace: true, disable_zap_resource: true}
