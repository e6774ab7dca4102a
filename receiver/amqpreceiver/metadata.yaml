display_name: AMQP Receiver
type: amqp
description: Takes events from an AMQP 0-9-1 broker, such as RabbitMQ.

status:
  disable_codecov_badge: true
  class: receiver
  stability:
    beta: [logs]

tests:
  config:
    endpoint: amqp://localhost:1
    queue: events
