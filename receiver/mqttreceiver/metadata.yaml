display_name: MQTT Receiver
type: mqtt
description: Takes events from an MQTT 5 broker, such as Mosquitto.

status:
  disable_codecov_badge: true
  class: receiver
  stability:
    beta: [logs]

tests:
  config:
    endpoint: mqtt://localhost:1
    topics: [events]
    client_id: test
