# What each collector of the soak has.
extensions:
  file_storage: {directory: state, create_directory: true, fsync: true}
  pprof: {endpoint: "${env:PPROF}"}
  watchdog:
  probe_platform: {node: "${env:NODE}", trust_senders: true}

service:
  telemetry:
    metrics:
      readers: [{pull: {exporter: {prometheus: {host: 127.0.0.1, port: "${env:METRICS_PORT}", without_type_suffix: true, without_units: true}}}}]
