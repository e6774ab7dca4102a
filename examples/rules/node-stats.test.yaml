tests:
  - name: rows come on the quarter hour, whenever the first sample came
    events:
      - {at: 7m, event: host.stats, with: {host.name: db-1, cpu: 10, memory: 60}}
      - {at: 14m, event: host.stats, with: {host.name: db-1, cpu: 30, memory: 55}}
      - {at: 15m, event: host.stats, with: {host.name: db-2, cpu: 80, memory: 40}}
    until: 2h
    expect:
      - {at: 15m, row: {node: db-1, since: 1704067200000, cpu: 20, memory: 60}}
      - {at: 30m, row: {node: db-2, cpu: 80}}
