tests:
  - name: a half-empty disk that fills fast
    events:
      - {at: 0m, event: Disk, with: {node: db-1, mount: /var, used_percent: 50}}
      - {at: 5m, event: Disk, with: {node: db-1, mount: /var, used_percent: 52}}
      - {at: 10m, event: Disk, with: {node: db-1, mount: /var, used_percent: 54}}
    expect:
      - {at: 15m, state: firing, row: {mount: /var, used_percent: 54}}

  - name: a nearly full disk that stays so
    events:
      - {event: Disk, with: {node: db-1, mount: /var, used_percent: 95}, repeat: 24, every: 5m}
    until: 3h
    expect: []
