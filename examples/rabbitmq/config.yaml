# Governs a RabbitMQ cluster's queues, exchanges and bindings. Run it in the repository's root.
extensions:
  file_storage: {directory: ./state, create_directory: true, fsync: true}
  probe_platform:
    allow: [rabbitmq_topology.*]
  console:
    tokens: # one for each person: nobody can approve a request of their own
      - {name: developer, role: operator, token: "${env:DEVELOPER_TOKEN}"}
      - {name: reviewer, role: operator, token: "${env:REVIEWER_TOKEN}"}
      - {name: ci, role: viewer, token: "${env:CI_TOKEN}"}

receivers:
  rabbitmq_topology:
    database: {driver: sqlite, dsn: topology.db} # or postgres, mysql
    interval: 1m
    clusters:
      prod: {endpoint: "http://localhost:15672", username: reflex, password: "${env:RABBITMQ_PASSWORD}"}

processors:
  cep:
    rules: [examples/rabbitmq/rules.epl, examples/rules/unread-queue.epl]

exporters:
  log: {path: state/matches.jsonl, format: json}

service:
  extensions: [file_storage, probe_platform, console]
  pipelines:
    logs:
      receivers: [rabbitmq_topology]
      processors: [cep]
      exporters: [log]
