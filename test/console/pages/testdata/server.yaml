# Laid over the demo's server.
extensions:
  phi_accrual:
  probe_platform: {node: reflex-1, trust_senders: true}
  console:
    login_link: true
    tokens: [{name: wall, token: viewer, role: viewer}]

receivers:
  host_probe: {interval: 1s}
  device:
    listen: [{tcp: "${env:DEVICES}", decoder: {type: json, event: meter.reading, device_field: serial, properties: {kwh: double}}}]

processors:
  cep: {rules: [test/console/pages/testdata/rules.epl], min_delay: 200ms, max_delay: 1s}

exporters:
  log: {path: "${env:DEMO_STATE}/matches.log"}
  webhook/oncall: {endpoint: "${env:HOOKS}/oncall"}
  webhook/tickets: {endpoint: "${env:HOOKS}/tickets"}

service:
  extensions: [file_storage, bearertokenauth, probe_platform, phi_accrual, console]
  pipelines:
    logs: {receivers: [otlp, host_probe, device], exporters: [operation, log, sql, webhook/oncall, webhook/tickets]}
