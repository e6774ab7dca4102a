tests:
  - name: failed and empty backups do not count
    events:
      - {event: Backup, with: {database: orders, ok: true, bytes: 9000}}
      - {at: 24h, event: Backup, with: {database: orders, ok: false, bytes: 100}}
      - {at: 25h, event: Backup, with: {database: orders, ok: true, bytes: 0}}
    expect:
      - {at: 26h, row: {database: orders}}

  - name: a backup every night
    events:
      - {event: Backup, with: {database: orders, ok: true, bytes: 9000}, repeat: 7, every: 1d}
    until: 7d
    expect: []
