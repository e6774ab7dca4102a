tests:
  - name: four ports from outside
    events:
      - {at: 0s, event: Connection, with: {src: 203.0.113.9, dst: 10.0.0.1, port: 22}, repeat: 10}
      - {at: 1s, event: Connection, with: {src: 203.0.113.9, dst: 10.0.0.1, port: 23}}
      - {at: 2s, event: Connection, with: {src: 203.0.113.9, dst: 10.0.0.1, port: 25}}
      - {at: 3s, event: Connection, with: {src: 203.0.113.9, dst: 10.0.0.1, port: 80}}
    expect:
      - {at: 3s, state: firing, row: {src: 203.0.113.9, ports: 4}}
      - {at: 1m, state: resolved}

  - name: our own scanner is left alone
    events:
      - {event: Connection, with: {src: 10.1.2.3, dst: 10.0.0.1, port: 22}}
      - {event: Connection, with: {src: 10.1.2.3, dst: 10.0.0.1, port: 23}}
      - {event: Connection, with: {src: 10.1.2.3, dst: 10.0.0.1, port: 25}}
      - {event: Connection, with: {src: 10.1.2.3, dst: 10.0.0.1, port: 80}}
    until: 5m
    expect: []
