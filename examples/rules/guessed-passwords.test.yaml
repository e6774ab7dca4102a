tests:
  - name: an attack is one alert, which ends by itself
    events:
      - {log: "sshd[81]: Failed password for invalid user admin from 192.0.2.7 port 4022 ssh2", repeat: 8, every: 5s}
    until: 5m
    expect:
      - {at: 20s, state: firing, row: {ip: 192.0.2.7, tries: 5}}
      - {at: 1m15s, state: resolved, row: {ip: 192.0.2.7}}

  - name: slow failures are no attack
    events:
      - {log: "sshd[81]: Failed password for ann from 192.0.2.8 port 4022 ssh2", repeat: 20, every: 15s}
    until: 10m
    expect: []
