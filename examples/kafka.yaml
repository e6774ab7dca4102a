# A server that reads OTLP logs from Kafka, and writes its matches there. Kafka's components are the collector's own,
# and their defaults can lose records. An agent writes to `otlp_logs` with the same exporter settings.
extensions:
  file_storage: {directory: ./state, create_directory: true, fsync: true}

receivers:
  kafka:
    brokers: ["${env:KAFKA_BROKER:-localhost:9092}"] # beyond loopback, add `tls` and `auth`
    group_id: reflex
    logs: {topics: [otlp_logs], encoding: otlp_proto}
    initial_offset: earliest # by default, a new group skips what is there
    message_marking:
      after: true # by default, an offset is marked before the rules have the records
      on_permanent_error: true # go past a poison message; its offset is logged, and it stays in the topic
    error_backoff: {enabled: true, initial_interval: 250ms, max_interval: 10s, multiplier: 1.5, max_elapsed_time: 0}

processors:
  cep:
    rules: [examples/starter.epl]
    passthrough: false # only matches go on

exporters:
  log:
  kafka:
    brokers: ["${env:KAFKA_BROKER:-localhost:9092}"]
    logs: {topic: reflex_matches, encoding: otlp_json}
    partition_logs_by_resource_attributes: true # one sender's records stay in one partition, and so in order
    producer: {required_acks: all} # by default, the leader's word is enough
    sending_queue: {storage: file_storage, num_consumers: 1, block_on_overflow: true}
    retry_on_failure: {max_elapsed_time: 0}

service:
  extensions: [file_storage]
  pipelines:
    logs:
      receivers: [kafka]
      processors: [cep]
      exporters: [log, kafka]
