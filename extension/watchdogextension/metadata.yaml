display_name: Watchdog Extension
type: watchdog
description: Tells systemd that the collector is ready, and that its rules are still running.

status:
  disable_codecov_badge: true
  class: extension
  stability:
    beta: [extension]
