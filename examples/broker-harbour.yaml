# Joins ships' positions from MQTT with a JMS application's messages in ActiveMQ, and answers through both brokers.
extensions:
  file_storage: {directory: ./state, create_directory: true, fsync: true}

receivers:
  mqtt:
    endpoint: ${env:MQTT_URL:-mqtt://localhost:1883}
    client_id: reflex-harbour
    topics: [ships/+/nmea]
    decoder: nmea
  amqp1:
    endpoint: ${env:ACTIVEMQ_URL:-amqp://localhost:5672}
    address: harbour.limits
    decoder: {type: json, event: SpeedLimit}

processors:
  cep:
    rules: [examples/broker-harbour.epl]

exporters:
  mqtt:
    endpoint: ${env:MQTT_URL:-mqtt://localhost:1883}
    topic: harbour/alerts/{rule}
    retain: true
  amqp1:
    endpoint: ${env:ACTIVEMQ_URL:-amqp://localhost:5672}

service:
  extensions: [file_storage]
  pipelines:
    logs:
      receivers: [mqtt, amqp1]
      processors: [cep]
      exporters: [mqtt, amqp1]
