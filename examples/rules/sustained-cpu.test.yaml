tests:
  - name: five minutes without a break
    events:
      - {event: host.stats, with: {host.name: db-1, cpu: 97}, repeat: 40, every: 10s}
      - {at: 6m40s, event: host.stats, with: {host.name: db-1, cpu: 20}}
    expect:
      - {at: 5m, state: firing, row: {node: db-1, cpu: 97}}
      - {at: 6m40s, state: resolved}

  - name: one quiet sample starts the wait again
    events:
      - {event: host.stats, with: {host.name: db-1, cpu: 97}, repeat: 48, every: 10s}
      - {at: 4m5s, event: host.stats, with: {host.name: db-1, cpu: 50}}
    until: 20m
    expect: []
