display_name: RabbitMQ Topology Receiver
type: rabbitmq_topology
description: Keeps a record of the queues, exchanges and bindings that should exist, and reports and repairs what differs.

status:
  disable_codecov_badge: true
  class: receiver
  stability:
    beta: [logs]

tests:
  config:
    database: {dsn: "file:lifecycle?mode=memory&cache=shared"}
