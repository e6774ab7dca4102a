display_name: Device Receiver
type: device
description: Takes in field devices over TCP, UDP, HTTP and Modbus, and decodes what they send.

status:
  disable_codecov_badge: true
  class: receiver
  stability:
    beta: [logs]

tests:
  config:
    listen:
      - {tcp: "localhost:0", decoder: nmea}
