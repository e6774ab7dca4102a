display_name: Host Probe
type: host_probe
description: Watches a machine and its processes.

status:
  disable_codecov_badge: true
  class: receiver
  stability:
    beta: [logs]
