display_name: AMQP Exporter
type: amqp
description: Publishes matches or records to an AMQP 0-9-1 broker, such as RabbitMQ.

status:
  disable_codecov_badge: true
  class: exporter
  stability:
    beta: [logs]

tests:
  config:
    endpoint: amqp://localhost:1
    routing_key: events
    dry_run: true
