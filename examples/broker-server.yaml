# A server that runs rules on what broker-agent.yaml sends through RabbitMQ.
extensions:
  file_storage: {directory: ./state, create_directory: true, fsync: true}

receivers:
  amqp:
    endpoint: ${env:BROKER_URL:-amqp://localhost:5672} # such as amqps://rabbit.example.com
    username: ${env:BROKER_USER:-guest}
    password: ${env:BROKER_PASSWORD:-guest}
    queue: reflex.logs
    declare: true
    decoder: otlp_proto

processors:
  cep:
    rules: [examples/starter.epl]

exporters:
  log:

service:
  extensions: [file_storage]
  pipelines:
    logs:
      receivers: [amqp]
      processors: [cep]
      exporters: [log]
