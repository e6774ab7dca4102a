# Takes in boats, meters and cameras. Try: echo '$SDDPT,0.5,0.5,*7B' | nc -N localhost 10110
extensions:
  file_storage: {directory: ./state, create_directory: true, fsync: true}
  probe_platform:
  phi_accrual:
  console:

receivers:
  device:
    listen:
      - {tcp: "localhost:10110", decoder: nmea, heartbeat: true}
      - name: meters
        udp: "localhost:10111"
        decoder:
          type: binary
          event: meter.reading
          start: "aa55"
          checksum: {type: crc16_modbus}
          device_field: serial
          fields:
            - {name: serial, type: uint32}
            - {name: volts, type: uint16, scale: 0.1}
            - {name: tampered, type: uint8, bit: 0}
      - {name: cameras, http: "localhost:10112", store: {directory: ./state/pictures}}

processors:
  cep: {rules: [examples/devices.epl]}

exporters:
  log:

service:
  extensions: [file_storage, probe_platform, phi_accrual, console]
  pipelines:
    logs:
      receivers: [device]
      processors: [cep]
      exporters: [log]
