# Each agent of `make demo`. The server may cancel its jobs and steer its probes, but not kill its processes.
extensions:
  file_storage: {directory: "${env:DEMO_STATE}", fsync: true}
  bearertokenauth: {token: "${env:DEMO_TOKEN}"}
  probe_platform:
    node: ${env:DEMO_NODE}
    upstream: {endpoint: "ws://${env:DEMO_OPAMP}", token: "${env:DEMO_TOKEN}"}
    allow: [job_probe.cancel, probe_platform.load, probe_platform.unload, command_probe/users.interval]
    catalog:
      command_probe/users:
        events:
          users.check: {command: [sh, -c, 'echo "OK - 3 users | users=3;5;10"'], format: nagios, properties: {users: int}}

receivers:
  host_probe: {interval: 1s, subscribe: [host.stats, heartbeat]}
  job_probe: {endpoint: "${env:DEMO_JOBS}"}
  dynamic_probe:

exporters:
  otlp_http:
    endpoint: http://${env:DEMO_OTLP}
    auth: {authenticator: bearertokenauth}
    sending_queue: {storage: file_storage, num_consumers: 1, block_on_overflow: true}
    retry_on_failure: {initial_interval: 250ms, max_elapsed_time: 0}

service:
  extensions: [file_storage, bearertokenauth, probe_platform]
  pipelines:
    logs: {receivers: [host_probe, job_probe, dynamic_probe], exporters: [otlp_http]}
  telemetry:
    logs: {level: error}
    metrics: {level: none}
