extensions:
  phi_accrual: {forget_after: 1m}
  console: {endpoint: "${env:CONSOLE}", token: soak}

receivers:
  otlp: {protocols: {http: {endpoint: "${env:OTLP}"}}}

processors:
  cep:
    rules: [rules]
    limits: {rule_state_mib: 2}
    cluster: {brokers: ["${env:KAFKA}"], partitions: 4}

exporters:
  log: {path: matches.jsonl, format: json}
  webhook: {endpoint: "${env:WEBHOOK}/cluster"}

service:
  extensions: [file_storage, pprof, watchdog, probe_platform, phi_accrual, console]
  pipelines:
    logs: {receivers: [otlp], processors: [cep], exporters: [log, webhook]}
