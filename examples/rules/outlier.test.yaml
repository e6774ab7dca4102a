tests:
  - name: one spike in a steady signal
    events:
      - {at: 0s, event: Reading, with: {sensor: t1, value: 20}, repeat: 5, every: 20s}
      - {at: 10s, event: Reading, with: {sensor: t1, value: 22}, repeat: 5, every: 20s}
      - {at: 95s, event: Reading, with: {sensor: t2, value: 900}}
      - {at: 100s, event: Reading, with: {sensor: t1, value: 35}}
    until: 30m
    expect:
      - {at: 100s, row: {sensor: t1, value: 35, usual: 21}}
