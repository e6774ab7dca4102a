display_name: Operation Exporter
type: operation
description: Runs a probe's operation for each match, on the node that the match names.

status:
  disable_codecov_badge: true
  class: exporter
  stability:
    beta: [logs]

tests:
  skip_lifecycle: true # it needs probe_platform, with which it is tested
