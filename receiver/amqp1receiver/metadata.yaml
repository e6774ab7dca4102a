display_name: AMQP 1.0 Receiver
type: amqp1
description: Takes events from an AMQP 1.0 broker, such as ActiveMQ.

status:
  disable_codecov_badge: true
  class: receiver
  stability:
    beta: [logs]

tests:
  config:
    endpoint: amqp://localhost:1
    address: events
