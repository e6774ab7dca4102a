display_name: Command Probe
type: command_probe
description: Makes a probe of existing scripts.

status:
  disable_codecov_badge: true
  class: receiver
  stability:
    beta: [logs]
