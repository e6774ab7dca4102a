tests:
  - name: traffic stops altogether
    events:
      - {event: OrderPlaced, repeat: 60, every: 10s}
    until: 1h
    expect:
      - {at: 15m, message: Orders fell from 30 to 0}
