# An agent that sends a machine's logs and its probe's events to broker-server.yaml, through RabbitMQ.
# They wait on disk, in order, while the broker is away or has no such queue yet.
extensions:
  file_storage: {directory: ./state, create_directory: true, fsync: true}

receivers:
  host_probe:
  file_log:
    include: [/var/log/*.log]
    storage: file_storage
    retry_on_failure: {enabled: true, max_elapsed_time: 0}

processors:
  resource:
    attributes:
      - {key: host.name, value: "${env:NODE_NAME}", action: insert}

exporters:
  amqp:
    endpoint: ${env:BROKER_URL:-amqp://localhost:5672} # such as amqps://rabbit.example.com
    username: ${env:BROKER_USER:-guest}
    password: ${env:BROKER_PASSWORD:-guest}
    routing_key: reflex.logs
    all_records: true
    format: otlp_proto

service:
  extensions: [file_storage]
  pipelines:
    logs:
      receivers: [host_probe, file_log]
      processors: [resource]
      exporters: [amqp]
