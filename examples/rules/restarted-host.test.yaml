tests:
  - name: each host is compared with itself
    events:
      - {at: 0s, event: Uptime, with: {node: db-1, uptime_seconds: 90000}}
      - {at: 10s, event: Uptime, with: {node: db-2, uptime_seconds: 500}}
      - {at: 60s, event: Uptime, with: {node: db-1, uptime_seconds: 12}}
      - {at: 70s, event: Uptime, with: {node: db-2, uptime_seconds: 560}}
    until: 2d
    expect:
      - {at: 1m, row: {node: db-1, was_up_seconds: 90000}}
