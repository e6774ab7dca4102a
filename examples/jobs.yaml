# Cancels any job that overruns its estimate. From the directory above this one:
#   otelcol-reflex --config examples/jobs.yaml
#   reflex run --estimate 2s -- sleep 600
extensions:
  file_storage: {directory: "${env:REFLEX_STATE:-state}", create_directory: true, fsync: true}
  probe_platform:
    allow: [job_probe.cancel]

receivers:
  job_probe:

processors:
  cep:
    rules: [examples/jobs.epl]

exporters:
  operation:
  log:

service:
  extensions: [file_storage, probe_platform]
  pipelines:
    logs: {receivers: [job_probe], processors: [cep], exporters: [operation, log]}
