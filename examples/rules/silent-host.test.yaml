tests:
  - name: one host stops while another goes on
    events:
      - {at: 0s, event: heartbeat, with: {source: web-1}, repeat: 3, every: 30s}
      - {at: 0s, event: heartbeat, with: {source: web-2}, repeat: 20, every: 30s}
    expect:
      - {at: 2m30s, message: web-1 has been silent for 90 seconds}

  - name: a retired host may be silent
    events:
      - {event: heartbeat, with: {source: web-1}}
      - {at: 1m, event: HostRetired, with: {source: web-1}}
    until: 1h
    expect: []
