tests:
  - name: a long attack that succeeds is reported once
    events:
      - {event: Login, with: {user: root, ip: 192.0.2.7, ok: false}, repeat: 9, every: 2s}
      - {at: 20s, event: Login, with: {user: root, ip: 192.0.2.7, ok: true}}
    expect:
      - {at: 20s, message: root logged in from 192.0.2.7 after 9 failures}

  - name: the real user logs in from elsewhere
    events:
      - {event: Login, with: {user: root, ip: 192.0.2.7, ok: false}, repeat: 9, every: 2s}
      - {at: 20s, event: Login, with: {user: root, ip: 10.0.0.4, ok: true}}
    until: 10m
    expect: []
