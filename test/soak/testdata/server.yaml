# Each broker's exporter feeds its receiver.
extensions:
  probe_platform:
    listen: {endpoint: "${env:OPAMP}", token: soak}
    allow: [rabbitmq_topology.*]
  phi_accrual: {forget_after: 1m}
  console: {endpoint: "${env:CONSOLE}", token: soak}

receivers:
  otlp: {protocols: {http: {endpoint: "${env:OTLP}"}, grpc: {endpoint: "${env:SERVER_GRPC}"}}}
  host_probe: {interval: 5s}
  command_probe:
    interval: 3s
    events:
      users.check: {command: [echo, "OK - 3 users | users=3;5;10"], format: nagios, properties: {users: int}}
  jmx_probe:
    endpoint: http://${env:JVM}/jolokia
    username: reflex
    password: secret
    interval: 2s
    attributes:
      heap: {mbean: "java.lang:type=Memory", attribute: HeapMemoryUsage, path: used, type: long}
    operations:
      drain: {mbean: "test:type=Workers", operation: drain, read_only: true, parameters: [{name: reason}, {name: keep, type: int}]}
    events:
      pool.stats: {attributes: [heap]}
      pool.note: {notifications: "test:type=Workers"}
  device:
    listen:
      - {tcp: "${env:DEVICE_TCP}", decoder: nmea, heartbeat: true}
      - {udp: "${env:DEVICE_UDP}", decoder: {type: json, event: udp.reading, device_field: meter, properties: {volts: double}}}
      - {http: "${env:DEVICE_HTTP}", decoder: {type: json, event: http.reading, device_field: meter, properties: {volts: double}}}
  amqp: {endpoint: "${env:RABBITMQ}", queue: amqp, decoder: {type: json, event: amqp.echo}}
  amqp1: {endpoint: "${env:RABBITMQ}", address: /queues/amqp1, decoder: {type: json, event: amqp1.echo}}
  mqtt: {endpoint: "mqtt://${env:MOSQUITTO}", client_id: soak, topics: [unpaid/#], decoder: {type: json, event: mqtt.echo}}
  rabbitmq_topology:
    interval: 5s
    clusters:
      prod: {endpoint: "${env:MANAGEMENT}", username: guest, password: guest}

connectors:
  events: {max_series: 2000}

processors:
  # Matches come back from the brokers with the clock's own time, and so take its delay to max_delay.
  cep: {rules: [rules], max_delay: 5s, limits: {rule_state_mib: 8}}

exporters:
  nop:
  operation:
  log: {path: matches.jsonl, format: json}
  sql: {dsn: reflex.db, retention: 2m}
  webhook: {endpoint: "${env:WEBHOOK}/server"}
  amqp: {endpoint: "${env:RABBITMQ}", routing_key: amqp}
  amqp1: {endpoint: "${env:RABBITMQ}", address: /queues/amqp1}
  mqtt: {endpoint: "mqtt://${env:MOSQUITTO}", topic: "unpaid/{shop}", require_subscriber: false}

service:
  extensions: [file_storage, pprof, watchdog, probe_platform, phi_accrual, console]
  pipelines:
    metrics: {receivers: [otlp], exporters: [events]}
    traces: {receivers: [otlp], exporters: [events]}
    logs/events: {receivers: [events], processors: [cep], exporters: [nop]}
    logs:
      receivers: [otlp, host_probe, command_probe, jmx_probe, device, amqp, amqp1, mqtt, rabbitmq_topology]
      processors: [cep]
      exporters: [operation, log, sql, webhook, amqp, amqp1, mqtt]
