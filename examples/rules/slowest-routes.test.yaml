tests:
  - name: each route appears once, and the fastest not at all
    events:
      - {event: Served, with: {route: /search, ms: 900}, repeat: 5, every: 1s}
      - {event: Served, with: {route: /cart, ms: 300}}
      - {event: Served, with: {route: /health, ms: 2}}
      - {event: Served, with: {route: /login, ms: 120}}
    until: 5m
    expect:
      - {at: 1m, row: {route: /search, mean_ms: 900, requests: 5}}
      - {at: 1m, row: {route: /cart}}
      - {at: 1m, row: {route: /login}}
