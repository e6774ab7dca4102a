tests:
  - name: a slow tail that lasts
    events:
      - {at: 0s, event: Latency, with: {route: /cart, ms: 900}, repeat: 30, every: 10s}
      - {at: 0s, event: Latency, with: {route: /cart, ms: 40}, repeat: 300, every: 1s}
    expect:
      - {at: 2m, state: firing, row: {route: /cart}}

  - name: one slow moment passes
    events:
      - {at: 0s, event: Latency, with: {route: /cart, ms: 900}, repeat: 5}
      - {at: 0s, event: Latency, with: {route: /cart, ms: 40}, repeat: 300, every: 1s}
    until: 10m
    expect: []
