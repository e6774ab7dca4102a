tests:
  - name: restarts on both sides of a counter reset add up
    events:
      - {at: 0m, event: Restarts, with: {container: api, total: 40}}
      - {at: 1m, event: Restarts, with: {container: api, total: 42}}
      - {at: 2m, event: Restarts, with: {container: api, total: 0}}
      - {at: 3m, event: Restarts, with: {container: api, total: 1}}
    expect:
      - {at: 3m, state: firing, row: {container: api, restarts: 3}}

  - name: a high count that stands still
    events:
      - {event: Restarts, with: {container: api, total: 40}, repeat: 30, every: 1m}
    until: 1h
    expect: []
