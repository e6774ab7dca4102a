extensions:
  probe_platform:
    upstream: {endpoint: "ws://${env:OPAMP}", token: soak}
    allow: [job_probe.cancel, probe_platform.load, probe_platform.unload]
    catalog:
      command_probe/raid:
        interval: 1s
        events:
          raid.check: {command: [echo, OK], format: nagios}

receivers:
  host_probe: {interval: 5s}
  job_probe: {endpoint: "${env:JOBS}", ping_key: a-key-for-the-soak}
  dynamic_probe:

exporters:
  otlp_grpc:
    endpoint: ${env:SERVER_GRPC}
    tls: {insecure: true}
    sending_queue: {storage: file_storage, num_consumers: 1, block_on_overflow: true}
    retry_on_failure: {max_elapsed_time: 0}

service:
  extensions: [file_storage, pprof, watchdog, probe_platform]
  pipelines:
    logs: {receivers: [host_probe, job_probe, dynamic_probe], exporters: [otlp_grpc]}
