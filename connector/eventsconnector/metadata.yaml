display_name: Events Connector
type: events
description: Turns metric data points and spans into events that rules read.

status:
  disable_codecov_badge: true
  class: connector
  stability:
    beta: [metrics_to_logs, traces_to_logs]
