display_name: AMQP 1.0 Exporter
type: amqp1
description: Publishes matches or records to an AMQP 1.0 broker, such as ActiveMQ.

status:
  disable_codecov_badge: true
  class: exporter
  stability:
    beta: [logs]

tests:
  config:
    endpoint: amqp://localhost:1
    address: events
    dry_run: true
