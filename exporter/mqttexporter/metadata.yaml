display_name: MQTT Exporter
type: mqtt
description: Publishes matches or records to an MQTT 5 broker, such as Mosquitto.

status:
  disable_codecov_badge: true
  class: exporter
  stability:
    beta: [logs]

tests:
  config:
    endpoint: mqtt://localhost:1
    topic: events
    dry_run: true
