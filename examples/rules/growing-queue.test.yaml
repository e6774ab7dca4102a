tests:
  - name: a dip starts the count again
    events:
      - {at: 0m, event: QueueDepth, with: {queue: mail, depth: 900}}
      - {at: 1m, event: QueueDepth, with: {queue: mail, depth: 1100}}
      - {at: 2m, event: QueueDepth, with: {queue: mail, depth: 1000}}
      - {at: 3m, event: QueueDepth, with: {queue: mail, depth: 1200}}
      - {at: 4m, event: QueueDepth, with: {queue: mail, depth: 1500}}
      - {at: 5m, event: QueueDepth, with: {queue: mail, depth: 2100}}
    expect:
      - {at: 5m, message: mail grew from 1000 to 2100}
