tests:
  - name: only that node is silenced, and only until the end
    events:
      - {event: MaintenanceStart, with: {node: db-1}}
      - {at: 1m, event: CheckFailed, with: {node: db-1, check: ping}}
      - {at: 2m, event: CheckFailed, with: {node: db-2, check: ping}}
      - {at: 3m, event: MaintenanceEnd, with: {node: db-1}}
      - {at: 4m, event: CheckFailed, with: {node: db-1, check: disk}}
    expect:
      - {at: 2m, message: ping failed on db-2}
      - {at: 4m, message: disk failed on db-1}

  - name: a forgotten window ends by itself
    events:
      - {event: MaintenanceStart, with: {node: db-1}}
      - {at: 3h59m, event: CheckFailed, with: {node: db-1, check: ping}, repeat: 2, every: 1m}
    expect:
      - {at: 4h, row: {node: db-1}}
