# A member of a cluster. Run several with this same file, behind a load balancer; docs/cluster.md explains.
# The rules' state and the outboxes are in Kafka. The local storage holds only this node's audit trail and operations.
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
    cluster:
      brokers: ["${env:KAFKA_BROKER:-localhost:9092}"]
      group: reflex
      # Whoever can write to the cluster's topics can change its rules, so beyond one machine add:
      # tls: {ca_file: kafka-ca.pem}
      # auth: {sasl: {mechanism: SCRAM-SHA-512, username: reflex, password: "${env:KAFKA_PASSWORD}"}}

exporters:
  operation:
  log: # to the standard output of whichever member leads it
  sql:
    driver: postgres # every member must reach the same database
    dsn: ${env:DATABASE_URL:-postgres://reflex@localhost/reflex}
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
