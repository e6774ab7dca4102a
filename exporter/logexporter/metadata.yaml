display_name: Log Exporter
type: log
description: Writes each match as a readable line or as JSON, to standard output or a rotated file.

status:
  disable_codecov_badge: true
  class: exporter
  stability:
    beta: [logs]
