display_name: Probe Platform
type: probe_platform
description: Lists, steers and loads probes, and carries operations between nodes.

status:
  disable_codecov_badge: true
  class: extension
  stability:
    beta: [extension]
