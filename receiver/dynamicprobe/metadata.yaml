display_name: Dynamic Probe
type: dynamic_probe
description: Carries the events of the probes that are loaded at run time.

status:
  disable_codecov_badge: true
  class: receiver
  stability:
    beta: [logs]

tests:
  skip_lifecycle: true # it needs probe_platform, with which it is tested
