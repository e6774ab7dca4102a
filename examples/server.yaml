# A server: it runs server.epl on what agents send, and acts through a database, Slack, Alertmanager and the agents' probes.
# Keep the batch processor out of this pipeline: it acknowledges records before they are safe.
extensions:
  file_storage: {directory: ./state, create_directory: true, fsync: true}
  bearertokenauth: {token: "${env:INGEST_TOKEN}"}
  probe_platform:
    listen: {endpoint: "localhost:4320", token: "${env:INGEST_TOKEN}"} # beyond loopback, add `tls`
  console: {token: "${env:REFLEX_TOKEN:-}"}

receivers:
  otlp:
    protocols:
      http:
        # To take other machines' logs, listen on their network, and add `tls: {cert_file: …, key_file: …}`.
        endpoint: localhost:4318
        auth: {authenticator: bearertokenauth}

processors:
  cep:
    rules: [examples/server.epl]

exporters:
  operation:
  log: {path: state/matches.jsonl, format: json}
  sql:
    driver: sqlite
    dsn: state/reflex.db
    retention: 720h
  webhook/oncall: {endpoint: "${env:SLACK_URL}", format: slack}
  webhook/alertmanager: {endpoint: "${env:ALERTMANAGER_URL:-http://localhost:9093}", format: alertmanager}

service:
  extensions: [file_storage, bearertokenauth, probe_platform, console]
  pipelines:
    logs:
      receivers: [otlp]
      processors: [cep]
      exporters: [operation, log, sql, webhook/oncall, webhook/alertmanager]
